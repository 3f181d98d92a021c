#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "server/service.h"

namespace tunectl::server {

/// Serves HTTP, read-only, on threads of its own for as long as it lives.
class Web {
 public:
  /// Listens on `address` unless that is empty. `publicName` is its host as browsers should name
  /// it. Throws InputError for an address that would be unsafe, and SystemError.
  Web(const Service& service, const std::string& address, const std::string& publicName);
  ~Web();

  /// The dashboard's address, with the caller's ticket. Beside a Unix socket, it starts to listen
  /// on loopback if it was not; otherwise it is then empty.
  std::string addressFor(const Caller& caller);

 private:
  class Server;

  void listenOnLoopback();

  const Service& service_;
  std::mutex mutex_;
  std::unique_ptr<Server> server_;
};

}  // namespace tunectl::server
