#pragma once

#include <stop_token>
#include <string>
#include <vector>

namespace tunectl::worker {

struct WorkerOptions {
  std::string server;
  std::string node;             ///< Empty for the host's name.
  std::string memoryMebibytes;  ///< Empty for three quarters of the machine's.
  std::vector<std::string> allowedCompilers;
};

/// Performs a server's tasks until asked to stop. Waits for a server that is not there, or goes.
void work(const WorkerOptions& options, const std::stop_token& stop);

}  // namespace tunectl::worker
