#pragma once

#include <optional>
#include <string>

#include "base/process.h"

namespace tunectl::server {

/// A private server's own worker, which runs only while there is something to measure.
class LocalWorker {
 public:
  explicit LocalWorker(std::string serverAddress) : serverAddress_(std::move(serverAddress)) {}
  ~LocalWorker() { stop(); }

  /// Starts it, or starts it again. Throws SystemError where it cannot, or keeps dying.
  void keepRunning();
  void stop();

 private:
  std::string serverAddress_;
  std::optional<Process> process_;
  int deaths_ = 0;
};

}  // namespace tunectl::server
