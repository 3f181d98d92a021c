#include "client/private_server.h"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <thread>

#include "base/file_lock.h"
#include "base/files.h"
#include "base/host.h"
#include "base/process.h"
#include "base/user_folders.h"

namespace tunectl::client {
namespace {

namespace fs = std::filesystem;

constexpr double kStartSeconds = 30;

fs::path findHome() {
  const fs::path own = environmentVariable("TUNECTL_HOME");
  fs::path home = own.empty() ? dataFolder() : fs::absolute(own);
  if (home.empty()) {
    throw InputError("there is no folder to keep results in", "set TUNECTL_HOME or HOME");
  }
  return home;
}

fs::path makeHome() {
  fs::path home = findHome();
  std::error_code error;
  fs::create_directories(home, error);
  if (error) {
    throw SystemError(
        fmt::format("cannot keep results in {}: {}; set TUNECTL_HOME to another folder",
                    home.string(), error.message()));
  }
  return home;
}

/// In /tmp whatever TMPDIR says, since every process of this user must find the same socket, and a
/// home may be on a network, or too deep for a socket's name.
fs::path makeSocketFolder() {
  fs::path folder = fmt::format("/tmp/tunectl-{}", geteuid());
  if (mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) {
    throwErrno("cannot make " + folder.string());
  }
  struct stat status{};
  if (lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) ||
      status.st_uid != geteuid() || (status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    throw SystemError(folder.string() + " is not a folder that is yours alone; remove it");
  }
  return folder;
}

bool isListening(const fs::path& path) {
  const Descriptor probe(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  path.string().copy(address.sun_path, sizeof address.sun_path - 1);
  return connect(probe.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 ||
         errno == EAGAIN;
}

void startServer(const fs::path& home, const fs::path& socket) {
  const fs::path log = home / "server.log";
  std::error_code noEarlierLog;
  fs::rename(log, home / "server.log.1", noEarlierLog);
  const pid_t server =
      startDaemon({.arguments = {siblingProgram("tune-server"), "--private", "--listen",
                                 "unix:" + socket.string(), "--db", home / "tunectl.db"},
                   .directory = "/"},
                  log);
  const Deadline deadline = secondsFromNow(kStartSeconds);
  while (!isListening(socket)) {
    if (waitpid(server, nullptr, WNOHANG) != 0 || Clock::now() >= deadline) {
      std::string said = readFile(log);
      said.erase(said.find_last_not_of('\n') + 1);
      throw SystemError("the private server did not start:\n" + said);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

}  // namespace

bool hasPrivateDatabase() {
  std::error_code unreadable;
  return fs::exists(findHome() / "tunectl.db", unreadable);
}

std::string ensurePrivateServer() {
  const fs::path home = makeHome();
  // A running server holds this file open, so a home that is removed and made again, or reached by
  // another path, still leads to the right socket.
  const FileLock serversLock(home / "tunectl.db.lock");
  const fs::path socket = makeSocketFolder() / (serversLock.identity() + ".sock");
  if (!isListening(socket)) {
    FileLock starting(home / "start.lock");
    if (!starting.acquire(secondsFromNow(2 * kStartSeconds))) {
      throw SystemError(starting.holder() + " is still starting the private server");
    }
    if (!isListening(socket)) startServer(home, socket);
  }
  return "unix:" + socket.string();
}

}  // namespace tunectl::client
