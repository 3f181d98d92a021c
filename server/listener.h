#pragma once

#include <memory>
#include <string>

#include "server/service.h"

namespace tunectl::server {

class Web;

/// Serves proto/service.proto, on gRPC's threads, for as long as it lives.
class Listener {
 public:
  /// Throws SystemError where it cannot listen.
  Listener(const Service& service, Web& web, const std::string& address);
  /// Stops the scheduler first, so that the streams that it closes cancel no job.
  ~Listener();

  /// As given, with port 0 replaced by the port that was chosen.
  const std::string& address() const { return address_; }
  /// From now on, gRPC's health service says that this server is not serving.
  void announceDraining();

 private:
  struct Handlers;

  Scheduler& scheduler_;
  std::string address_;
  std::unique_ptr<Handlers> handlers_;
};

}  // namespace tunectl::server
