#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "proto/address.h"

namespace tunectl::worker {

struct WorkerOptions {
  Endpoint server;              ///< With no address, `$TUNECTL_SERVER`.
  std::string node;             ///< Empty for the host's name.
  std::string memoryMebibytes;  ///< Empty for three quarters of what the worker may use.
  std::string idleExit;         ///< A duration; empty for never.
  std::vector<std::string> allowedCompilers;
  std::vector<std::string> readable;
  bool unconfined = false;
  /// Its jobs are its owner's, so it runs any compiler, as that user would.
  bool isPrivate = false;
};

/// Performs a server's tasks until asked to stop, and then finishes the one that it has. Waits for
/// a server that is not there, or goes. Throws where the server turns it away.
void work(const WorkerOptions& options, const std::stop_token& stop);

}  // namespace tunectl::worker
