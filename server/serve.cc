#include "server/serve.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>

#include "base/file_lock.h"
#include "base/host.h"
#include "proto/address.h"
#include "proto/refusal.h"
#include "server/listener.h"
#include "server/local_worker.h"

namespace tunectl::server {
namespace {

constexpr double kTickSeconds = 0.1;
constexpr double kFirstClientSeconds = 10;
constexpr double kPrivateGraceSeconds = 3;
constexpr double kSharedGraceSeconds = 15;

/// Waits a little, for a server that is on its way out.
FileLock claim(const std::string& path) {
  FileLock lock(path + ".lock");
  if (!lock.acquire(secondsFromNow(5))) {
    throw SystemError(fmt::format("another server, {}, is using {}", lock.holder(), path));
  }
  return lock;
}

void servePrivately(Scheduler& scheduler, const std::string& address, const std::stop_token& stop) {
  const Deadline firstClientDue = secondsFromNow(kFirstClientSeconds);
  LocalWorker worker(address);
  while (!stop.stop_requested()) {
    const Scheduler::Activity activity = scheduler.tick(secondsFromNow(kTickSeconds));
    if (!activity.hasJobs) {
      worker.stop();
      if ((activity.hadClients || Clock::now() >= firstClientDue) && scheduler.stopIfIdle()) return;
      continue;
    }
    try {
      worker.keepRunning();
    } catch (const SystemError& error) {
      scheduler.failAllJobs(failureOf(error));
    }
  }
}

}  // namespace

void serve(const ServerOptions& options, const std::stop_token& stop) {
  checkAddress(options.address);
  umask(S_IRWXG | S_IRWXO);  // The socket and the database are their owner's alone.
  const FileLock databaseLock = claim(options.database);
  // gRPC would take over a live socket without a word. A private one is named after its database.
  const std::string socket = socketPathOf(options.address);
  std::optional<FileLock> socketLock;
  if (!socket.empty() && !options.isPrivate) socketLock = claim(socket);

  db::Store store(options.database);
  Scheduler scheduler(store, options.isPrivate ? kPrivateGraceSeconds : kSharedGraceSeconds);
  const Listener listener(scheduler, options.address);
  spdlog::info("tune-server {} is listening on {}", version(), listener.address());
  if (socket.empty()) {
    spdlog::warn("whoever can reach this port can read every job and run code on every worker");
  }
  if (options.isPrivate) return servePrivately(scheduler, listener.address(), stop);
  while (!stop.stop_requested()) scheduler.tick(secondsFromNow(kTickSeconds));
}

}  // namespace tunectl::server
