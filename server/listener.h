#pragma once

#include <memory>
#include <string>

#include "server/scheduler.h"

namespace tunectl::server {

/// Serves proto/service.proto from a scheduler, on gRPC's threads, for as long as it lives.
class Listener {
 public:
  /// Throws SystemError where it cannot listen.
  Listener(Scheduler& scheduler, const std::string& address);
  /// Stops the scheduler first, so that the streams that it closes cancel no job.
  ~Listener();

  /// As given, with port 0 replaced by the port that was chosen.
  const std::string& address() const { return address_; }

 private:
  struct Services;

  Scheduler& scheduler_;
  std::string address_;
  std::unique_ptr<Services> services_;
};

}  // namespace tunectl::server
