#include "server/serve.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/daemon.h"
#include "base/file_lock.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/host.h"
#include "proto/address.h"
#include "proto/refusal.h"
#include "server/certificate.h"
#include "server/listener.h"
#include "server/local_worker.h"
#include "server/web/web.h"

namespace tunectl::server {
namespace {

constexpr double kTickSeconds = 0.1;
constexpr double kFirstClientSeconds = 10;
constexpr double kPrivateGraceSeconds = 3;
constexpr double kSharedGraceSeconds = 15;

/// Where links lead, even to a file that is yet to be made.
std::filesystem::path realPathOf(std::filesystem::path path) {
  // weakly_canonical stops at a link that leads nowhere, and throws for links in a circle.
  for (path = std::filesystem::weakly_canonical(path); std::filesystem::is_symlink(path);)
    path = std::filesystem::weakly_canonical(path.parent_path() / read_symlink(path));
  return path;
}

/// Waits a little, for a server that is on its way out.
FileLock claim(const std::string& path) {
  FileLock lock(realPathOf(path).string() + ".lock");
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

void drain(Scheduler& scheduler, Listener& listener) {
  spdlog::info("draining: no further task is leased");
  listener.announceDraining();
  scheduler.drain();
  const Deadline deadline = secondsFromNow(kDrainSeconds);
  for (Deadline next = Clock::now(); scheduler.tick(next).hasLeases && next < deadline;)
    next = secondsFromNow(kTickSeconds);
}

std::string besideDatabase(const ServerOptions& options, const std::string& name) {
  return std::filesystem::absolute(options.database).replace_filename(name).lexically_normal();
}

Identity identityOf(const ServerOptions& options) {
  return {options.certificate.empty() ? besideDatabase(options, "server.crt") : options.certificate,
          options.key.empty() ? besideDatabase(options, "server.key") : options.key};
}

/// The name that others should use for a host that the server listens on.
std::string publicName(const ServerOptions& options, const std::string& address) {
  if (!options.hostNames.empty()) return options.hostNames.front();
  const std::string host = hostOf(address);
  return host == "0.0.0.0" || host == "::" ? hostName() : host;
}

std::string lastingSecret(const std::string& path) {
  if (!std::filesystem::exists(path)) writeFileAtomically(path, randomDigits());
  return readFile(path);
}

/// Each worker and each job's engine take descriptors, and the usual soft limit is 1,024.
void allowManyFiles() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

bool isReissued(const ServerOptions& options, const std::string& part) {
  return std::ranges::count(options.reissued, part) > 0;
}

void setUpCertificate(const ServerOptions& options, const Identity& identity,
                      const std::string& host) {
  if (isReissued(options, "certificate") ||
      (!std::filesystem::exists(identity.certificate) && !std::filesystem::exists(identity.key))) {
    std::vector<std::string> hosts = {host, hostName(), "localhost", "127.0.0.1", "::1"};
    hosts.insert(hosts.end(), options.hostNames.begin(), options.hostNames.end());
    makeIdentity(identity, hosts);
    chmod(identity.certificate.c_str(), S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH);
    fmt::print("Made {} and {}\n", identity.certificate, identity.key);
  }
  checkIdentity(identity);
  for (const std::string& name : options.hostNames) {
    if (namesHost(identity, name)) continue;
    throw InputError(fmt::format("{} does not name the host {}", identity.certificate, name),
                     "add --reissue certificate, and then give everyone the new one");
  }
}

/// A token whose file was moved away stays valid.
void setUpTokens(const ServerOptions& options) {
  db::Store store(options.database);
  Ledger ledger(store);
  Gate gate(ledger, /*needsTokens=*/true, "");
  const v1::TokenList known = gate.tokens();
  for (const auto& [name, role] :
       {std::pair("admin", v1::ROLE_ADMIN), {"worker", v1::ROLE_WORKER}}) {
    if (std::ranges::count(known.tokens(), name, &v1::Token::name) > 0) {
      if (!isReissued(options, name)) continue;
      gate.revokeToken(name);
    }
    const std::string file = besideDatabase(options, name + std::string(".token"));
    writeFileAtomically(file, gate.addToken(name, role, isReissued(options, name)).secret() + '\n');
    fmt::print("Made {}\n", file);
  }
}

}  // namespace

void setUp(const ServerOptions& options) {
  checkAddress(options.address);
  if (!socketPathOf(options.address).empty()) {
    throw InputError("a Unix socket needs no setting up", "give --listen HOST:PORT");
  }
  for (const std::string& part : options.reissued) {
    if (part != "certificate" && part != "admin" && part != "worker")
      throw InputError("--reissue takes certificate, admin or worker");
  }
  std::filesystem::create_directories(besideDatabase(options, ""));
  umask(S_IRWXG | S_IRWXO);
  const FileLock databaseLock = claim(options.database);
  const Identity identity = identityOf(options);
  const std::string host = publicName(options, options.address);
  setUpCertificate(options, identity, host);
  setUpTokens(options);
  fmt::print(
      "The server is set up. Start it with the same command, without --setup. Then:\n\n"
      "  export TUNECTL_SERVER={}:{} TUNECTL_CA={}\n"
      "  tune-worker --token-file {}\n"
      "  tunectl tokens add NAME --role submit --token-file {}\n\n"
      "The certificate is public. Keep the key and the tokens secret.\n",
      host.find(':') == std::string::npos ? host : '[' + host + ']', portOf(options.address),
      identity.certificate, besideDatabase(options, "worker.token"),
      besideDatabase(options, "admin.token"));
}

void serve(const ServerOptions& options, const std::stop_token& stop) {
  checkAddress(options.address);
  const std::string socket = socketPathOf(options.address);
  std::optional<Identity> identity;
  if (socket.empty()) checkIdentity(identity.emplace(identityOf(options)));
  const bool confines = chooseConfinement(options.unconfined || options.isPrivate);
  allowManyFiles();
  umask(S_IRWXG | S_IRWXO);  // The socket and the database are their owner's alone.
  const FileLock databaseLock = claim(options.database);
  // gRPC would take over a live socket without a word. A private one is named after its database.
  std::optional<FileLock> socketLock;
  if (!socket.empty() && !options.isPrivate) socketLock = claim(socket);

  db::Store store(options.database);
  Ledger ledger(store);
  Gate gate(ledger, identity.has_value(), lastingSecret(options.database + ".secret"));
  Scheduler scheduler(ledger, {options.isPrivate ? kPrivateGraceSeconds : kSharedGraceSeconds,
                               confines, options.isPrivate});
  Archive archive(ledger, confines);
  const Service service = {ledger, gate, scheduler, archive, identity, options.isPrivate};
  Web web(service, options.http, options.http.empty() ? "" : publicName(options, options.http));
  Listener listener(service, web, options.address);
  spdlog::info("tune-server {} is listening on {}", version(), listener.address());
  if (options.isPrivate) return servePrivately(scheduler, listener.address(), stop);
  while (!stop.stop_requested()) scheduler.tick(secondsFromNow(kTickSeconds));
  drain(scheduler, listener);
}

}  // namespace tunectl::server
