#include "base/child.h"

#include <fmt/core.h>
#include <sys/wait.h>

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <fstream>
#include <map>
#include <thread>

namespace tunectl {
namespace {

/// The end of what a child printed, which is where it says why it died.
std::string lastWords(const std::string& errors) {
  constexpr size_t kKeptBytes = 2000;
  const size_t end = errors.find_last_not_of('\n') + 1;
  const size_t length = std::min(end, kKeptBytes);
  return end == 0 ? "" : ":\n" + errors.substr(end - length, length);
}

constexpr int kStoppedSeconds = 5;

/// Of any depth, such as the passes of a compiler.
void addStoppedDescendants(pid_t parent, std::vector<pid_t>& stopped) {
  std::ifstream children(fmt::format("/proc/{0}/task/{0}/children", parent));
  for (pid_t child = 0; children >> child;) {
    std::string status;
    std::getline(std::ifstream(fmt::format("/proc/{}/stat", child)), status, '\0');
    if (const size_t name = status.rfind(')'); name != std::string::npos && status[name + 2] == 'T')
      stopped.push_back(child);
    addStoppedDescendants(child, stopped);
  }
}

/// Kills a child that stays stopped, or a descendant of it. It counts looks and not time, since a
/// batch scheduler suspends and resumes this process with its children.
class StopWatcher {
 public:
  explicit StopWatcher(const Process& process)
      : thread_([this, &process](const std::stop_token& stop) { watch(process, stop); }) {}

  bool hasKilled() const { return hasKilled_; }

 private:
  void watch(const Process& process, const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    std::map<pid_t, int> descendants;
    for (int looks = 0; looks < kStoppedSeconds;) {
      if (never.wait_until(lock, stop, secondsFromNow(1), [&] { return stop.stop_requested(); }))
        return;
      siginfo_t stopped{};
      waitid(P_PID, process.pid(), &stopped, WSTOPPED | WNOHANG | WNOWAIT);
      looks = stopped.si_pid == 0 ? 0 : looks + 1;
      descendants = afterLook(process.pid(), std::move(descendants));
    }
    hasKilled_ = true;
    process.kill();
  }

  /// For how many looks in a row each has been stopped. Its parent reports one that is killed.
  static std::map<pid_t, int> afterLook(pid_t child, std::map<pid_t, int> before) {
    std::vector<pid_t> stopped;
    addStoppedDescendants(child, stopped);
    std::map<pid_t, int> looks;
    for (const pid_t one : stopped) {
      if ((looks[one] = before[one] + 1) > kStoppedSeconds) kill(one, SIGKILL);
    }
    return looks;
  }

  std::atomic<bool> hasKilled_ = false;
  std::jthread thread_;
};

}  // namespace

Child::Child(const ProcessOptions& options)
    : name_(std::filesystem::path(options.arguments.front()).filename()), process_(options) {}

void Child::call(const google::protobuf::MessageLite& request, google::protobuf::MessageLite& reply,
                 double limitSeconds) {
  const Deadline deadline = secondsFromNow(limitSeconds);
  const StopWatcher watcher(process_);
  bool answered = false;
  try {
    writeMessage(process_.input(), request, deadline);
    answered = readMessage(process_.output(), reply, deadline);
  } catch (const TimedOut&) {
    process_.kill();
    throw ChildLost(ChildLost::Cause::Timeout,
                    fmt::format("{} gave no answer within {:.0f} s", name_, limitSeconds));
  } catch (const SystemError&) {
    answered = false;  // How the child ended says more than the broken pipe does.
  }
  if (watcher.hasKilled()) {
    throw ChildLost(ChildLost::Cause::Timeout,
                    fmt::format("{} was stopped by a signal for {} s", name_, kStoppedSeconds));
  }
  if (!answered) throw explainLoss();
  process_.takeErrors();
}

ChildLost Child::explainLoss() {
  const std::optional<ExitStatus> status = process_.wait(secondsFromNow(1));
  process_.kill();
  const std::string errors = process_.takeErrors();
  // Past a limit on address space, allocation fails. Past the machine's memory, Linux sends
  // SIGKILL.
  const bool outOfMemory = (status && status->signal == SIGKILL) ||
                           errors.find("std::bad_alloc") != std::string::npos ||
                           errors.find("out of memory") != std::string::npos;
  return {outOfMemory ? ChildLost::Cause::OutOfMemory : ChildLost::Cause::Crash,
          fmt::format("{} {}{}", name_, status ? status->describe() : "sent a malformed reply",
                      lastWords(errors))};
}

}  // namespace tunectl
