#include "client/program/shell.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <future>
#include <thread>

#include "base/spawn.h"
#include "client/kernel_flags.h"

namespace tunectl::client {
namespace {

std::atomic<bool> isInterrupted = false;

ExitStatus decoded(int status) {
  return WIFEXITED(status) ? ExitStatus{.code = WEXITSTATUS(status)}
                           : ExitStatus{.signal = WTERMSIG(status)};
}

Descriptor streamTo(const std::filesystem::path& path, int flags) {
  Descriptor file(open(path.c_str(), flags | O_CLOEXEC, 0600));
  if (!file) throwErrno("cannot open " + path.string());
  return file;
}

/// A thread waits for it, so that its end is timed exactly.
class ShellChild {
 public:
  explicit ShellChild(const BackgroundCommand& command) {
    constexpr int kAnew = O_WRONLY | O_CREAT | O_TRUNC | O_APPEND;
    const Descriptor input = streamTo("/dev/null", O_RDONLY);
    const Descriptor output = streamTo(command.output, kAnew);
    const Descriptor errors = streamTo(command.errors, kAnew);
    const Clock::time_point start = Clock::now();
    pid_ = spawn({.arguments = {"/bin/sh", "-c", command.line}, .environment = command.added},
                 {input.get(), output.get(), errors.get()}, Lifetime::EndsWithParent);
    seconds_ = std::async(std::launch::async, [start, pid = pid_] {
      siginfo_t ended{};  // It is not reaped yet, so that its number cannot pass to a stranger.
      while (waitid(P_PID, pid, &ended, WEXITED | WNOWAIT) != 0 && errno == EINTR) continue;
      return secondsSince(start);
    });
  }
  ShellChild(const ShellChild&) = delete;
  ShellChild& operator=(const ShellChild&) = delete;
  ~ShellChild() {
    if (seconds_.valid()) end();
  }

  bool awaitEnd() const {
    return seconds_.wait_for(std::chrono::milliseconds(100)) == std::future_status::ready;
  }

  Finished reap() {
    const double seconds = seconds_.get();
    int status = 0;
    waitpid(pid_, &status, 0);
    return {decoded(status), seconds};
  }

  /// make and mpirun are given a moment to clear up.
  Finished end() {
    killpg(pid_, SIGTERM);
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    killpg(pid_, SIGKILL);
    return reap();
  }

 private:
  pid_t pid_;
  std::future<double> seconds_;
};

}  // namespace

std::string shellLine(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) line += (line.empty() ? "" : " ") + shellWord(word);
  return line;
}

ExitStatus runInForeground(const std::string& line, const Environment& added) {
  std::vector<std::string> words = {"exec", "env"};
  for (const auto& [name, value] : added) words.push_back(name + '=' + value);
  const int status = std::system((shellLine(words) + ' ' + line).c_str());
  if (status == -1) throwErrno("cannot start a shell");
  return decoded(status);
}

Interruptions::Interruptions() {
  struct sigaction action{};
  action.sa_handler = [](int) { isInterrupted = true; };
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM}) {
    // The others come twice with nobody insisting, as SIGPIPE does with every line.
    const bool isTyped = number == SIGINT || number == SIGQUIT;
    action.sa_flags = isTyped ? SA_RESTART | SA_RESETHAND : SA_RESTART;
    sigaction(number, nullptr, &before_[number]);
    if (before_[number].sa_handler != SIG_IGN) sigaction(number, &action, nullptr);
  }
}

Interruptions::~Interruptions() {
  for (const auto& [number, action] : before_) sigaction(number, &action, nullptr);
}

void Interruptions::heed() {
  if (isInterrupted) throw Interrupted();
}

Finished runInBackground(const BackgroundCommand& command) {
  Interruptions::heed();
  ShellChild child(command);
  while (!child.awaitEnd()) {
    Interruptions::heed();
    if (command.meanwhile) command.meanwhile();
    if (Clock::now() < command.deadline) continue;
    Finished finished = child.end();
    finished.isLate = true;
    return finished;
  }
  return child.reap();
}

}  // namespace tunectl::client
