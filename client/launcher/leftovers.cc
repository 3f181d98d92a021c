#include "client/launcher/leftovers.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>

#include "base/spawn.h"

namespace tunectl::client {
namespace {

std::atomic<int> arrived = 0;
std::atomic<pid_t> compiler = 0;

void passOn(int number) {
  arrived = number;
  if (const pid_t group = compiler) killpg(group, number);
}

}  // namespace

HeldSignals::HeldSignals() {
  struct sigaction action{};
  action.sa_handler = passOn;
  action.sa_flags = SA_RESTART;
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM}) {
    sigaction(number, nullptr, &before_[number]);
    if (before_[number].sa_handler != SIG_IGN) sigaction(number, &action, nullptr);
  }
}

HeldSignals::~HeldSignals() {
  for (const auto& [number, action] : before_) sigaction(number, &action, nullptr);
  if (hasArrived()) raise(arrived);
}

bool HeldSignals::hasArrived() { return arrived != 0; }

ProgramResult HeldSignals::run(const std::vector<std::string>& command) {
  Process process({.arguments = command});
  process.closeInput();
  compiler = process.pid();
  if (hasArrived()) process.signal(arrived);
  std::string output = readToEnd(process.output());
  const ExitStatus status = process.wait().value();
  compiler = 0;
  return {status, std::move(output), process.takeErrors()};
}

// The sweeper waits for the end of a pipe that only this process holds.
SweptFolder::SweptFolder() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throwErrno("cannot make a pipe");
  const Descriptor end(ends[0]);
  lifeline_ = Descriptor(ends[1]);
  const Descriptor nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
  sweeper_ =
      spawn({.arguments = {"/bin/sh", "-c", "read -r _; exec rm -rf -- \"$0\"", folder_.path()}},
            {end.get(), nowhere.get(), nowhere.get()}, Lifetime::Independent);
}

SweptFolder::~SweptFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path(), ignored);
  kill(sweeper_, SIGKILL);
  waitpid(sweeper_, nullptr, 0);
}

}  // namespace tunectl::client
