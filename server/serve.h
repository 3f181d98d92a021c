#pragma once

#include <stop_token>
#include <string>

namespace tunectl::server {

struct ServerOptions {
  std::string address;
  std::string database;
  /// Runs a worker of its own, and ends once no client or job remains.
  bool isPrivate = false;
};

/// Runs a server until it is asked to stop. Throws where it cannot start or go on.
void serve(const ServerOptions& options, const std::stop_token& stop);

}  // namespace tunectl::server
