#pragma once

#include <stop_token>
#include <string>
#include <vector>

namespace tunectl::server {

struct ServerOptions {
  std::string address;
  std::string database;
  std::string http;
  std::string certificate;             ///< Empty for server.crt beside the database.
  std::string key;                     ///< Empty for server.key.
  std::vector<std::string> hostNames;  ///< By which others reach it, the usual one first.
  std::vector<std::string> reissued;   ///< What setting up replaces, though it is there.
  bool unconfined = false;
  /// Runs a worker of its own, and ends once no client or job remains.
  bool isPrivate = false;
};

/// Makes what a server on TCP lacks, beside its database: a key, a certificate, and a token each
/// for an admin and for workers. Prints how to use them.
void setUp(const ServerOptions& options);

/// Runs a server until it is asked to stop. Throws where it cannot start or go on.
void serve(const ServerOptions& options, const std::stop_token& stop);

}  // namespace tunectl::server
