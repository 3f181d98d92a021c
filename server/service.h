#pragma once

#include "server/archive.h"
#include "server/gate.h"
#include "server/scheduler.h"

namespace tunectl::server {

/// The files of a server's TLS identity, in PEM.
struct Identity {
  std::string certificate;
  std::string key;
};

/// What gRPC and HTTP both answer from.
struct Service {
  Ledger& ledger;
  Gate& gate;
  Scheduler& scheduler;
  Archive& archive;
  std::optional<Identity> identity;  ///< None beside a Unix socket.
  bool isPrivate = false;            ///< It starts a worker on this machine whenever it has a job.
};

}  // namespace tunectl::server
