#include "jit/child/child.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <deque>
#include <optional>

#include "base/confinement.h"
#include "base/descriptor.h"
#include "base/process.h"
#include "jit/child/mapping.h"

namespace tunectl::jit {
namespace {

constexpr int kReportFd = 3;
constexpr int kStillSeconds = 10;
constexpr size_t kErrorTailBytes = 400;
constexpr size_t kLargestReportBytes = size_t{1} << 30;
constexpr rlim_t kLargestFileBytes = rlim_t{1} << 30;
/// Kernels with large local arrays are run under `ulimit -s`. Linux leaves 128 MiB to grow into.
constexpr rlim_t kStackBytes = rlim_t{120} << 20;

/// Comes first in what a child writes to its parent. The result or the detail follows.
struct Report {
  v1::Outcome outcome;
  const char* address;
};

std::atomic<Clock::time_point>* clockStart = nullptr;
std::function<bool(char*)> faultHandler;
std::function<void()> confineComputing;
std::function<void()> confineTools;

[[noreturn]] void endChild(Report report, std::string_view text) {
  static std::atomic_flag ending;
  if (ending.test_and_set()) {
    while (true) pause();  // Another thread has failed first.
  }
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, nullptr);  // So that the write is never short.
  const std::array<iovec, 2> parts = {
      {{&report, sizeof report}, {const_cast<char*>(text.data()), text.size()}}};
  _exit(writev(kReportFd, parts.data(), parts.size()) < 0 ? 1 : 0);
}

void onSignal(int number, siginfo_t* info, void* /*context*/) {
  char* address = static_cast<char*>(info->si_addr);
  switch (number) {
    case SIGPROF: failChild(v1::OUTCOME_CUT_OFF, "was cut off, far behind the best");
    case SIGFPE: failChild(v1::OUTCOME_CRASH, "divides an integer by zero (SIGFPE)");
    case SIGILL: failChild(v1::OUTCOME_CRASH, "runs an illegal instruction (SIGILL)");
    case SIGABRT: failChild(v1::OUTCOME_CRASH, "aborts (SIGABRT)");
    case SIGSYS: failChild(v1::OUTCOME_CRASH, describeForbiddenCall(info->si_syscall));
    default:
      if (faultHandler && faultHandler(address)) return;
      if (info->si_code != SI_KERNEL && reinterpret_cast<uintptr_t>(address) < 1 << 16) {
        failChild(v1::OUTCOME_CRASH, "follows a null pointer (SIGSEGV)");
      }
      endChild({v1::OUTCOME_CRASH, address}, "touches invalid memory (SIGSEGV)");
  }
}

void catchSignals() {
  static std::array<char, 1 << 18> handlerStack;  // The fault may be the end of the usual one.
  const stack_t stack = {.ss_sp = handlerStack.data(), .ss_size = handlerStack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action = {};
  action.sa_sigaction = onSignal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigfillset(&action.sa_mask);
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGPROF, SIGSYS}) {
    sigaction(number, &action, nullptr);
  }
}

void setSoftLimit(__rlimit_resource resource, rlim_t value) {
  rlimit limit = {};
  getrlimit(resource, &limit);
  limit.rlim_cur = std::min(value, limit.rlim_max);
  setrlimit(resource, &limit);
}

[[noreturn]] void becomeChild(pid_t parent, int report, int errors, const Limits& limits,
                              const std::function<std::string()>& work) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  const int nothing = open("/dev/null", O_RDWR);
  dup2(nothing, STDIN_FILENO);
  dup2(nothing, STDOUT_FILENO);
  dup2(errors, STDERR_FILENO);
  dup2(report, kReportFd);
  closefrom(kReportFd + 1);
  setSoftLimit(RLIMIT_CORE, 0);
  setSoftLimit(RLIMIT_STACK, kStackBytes);
  setSoftLimit(RLIMIT_DATA, limits.memoryBytes);
  setSoftLimit(RLIMIT_FSIZE, kLargestFileBytes);
  catchSignals();
  try {
    endChild({v1::OUTCOME_OK}, work());
  } catch (const RunFailure& failure) {
    failChild(failure.outcome(), failure.what());
  } catch (const std::bad_alloc&) {
    failChild(v1::OUTCOME_OUT_OF_MEMORY, "runs out of memory");
  } catch (const std::exception& error) {
    failChild(v1::OUTCOME_CRASH, error.what());
  }
}

struct Pipe {
  Pipe() {
    std::array<int, 2> ends = {};
    if (pipe(ends.data()) != 0) throwErrno("making a pipe");
    reader = Descriptor(ends[0]);
    writer = Descriptor(ends[1]);
  }

  /// Call when it is readable. Closes it at its end.
  void receive() {
    std::array<char, 1 << 16> buffer;
    const size_t count = readSome(reader.get(), buffer);
    received.append(buffer.data(), count);
    if (count == 0) reader = Descriptor();
  }

  Descriptor reader;
  Descriptor writer;
  std::string received;
};

/// Sees a child that is stopped, asleep or deadlocked: a busy machine only slows one down. It
/// counts looks and not time, since the runner may be suspended with its children.
class Pulse {
 public:
  explicit Pulse(pid_t child) { clock_getcpuclockid(child, &clock_); }

  bool hasCeased() {
    if (Clock::now() < nextLook_) return false;
    nextLook_ = secondsFromNow(1);
    timespec used = {};
    clock_gettime(clock_, &used);
    stillLooks_ =
        used.tv_sec == used_.tv_sec && used.tv_nsec == used_.tv_nsec ? stillLooks_ + 1 : 0;
    used_ = used;
    return stillLooks_ >= kStillSeconds;
  }

 private:
  clockid_t clock_ = CLOCK_MONOTONIC;
  timespec used_ = {};
  int stillLooks_ = 0;
  Deadline nextLook_;
};

/// Reads until the child closes both pipes. Says why not, if it had to give up first.
std::optional<std::string> listen(Pipe& report, Pipe& errors,
                                  const std::atomic<Clock::time_point>& start, double seconds,
                                  std::optional<Pulse> pulse) {
  while (report.reader || errors.reader) {
    const double left = seconds - secondsSince(start.load());
    if (left <= 0 || report.received.size() > kLargestReportBytes)
      return fmt::format("takes more than {:.3g} s", seconds);
    if (pulse && pulse->hasCeased()) return fmt::format("stands still for {} s", kStillSeconds);
    std::array<pollfd, 2> ready = {{{report.reader.get(), POLLIN}, {errors.reader.get(), POLLIN}}};
    poll(ready.data(), ready.size(), static_cast<int>(std::min(left, 1.0) * 1000) + 1);
    if (ready[0].revents != 0) report.receive();
    if (ready[1].revents != 0) errors.receive();
    errors.received.erase(0, std::max(errors.received.size(), kErrorTailBytes) - kErrorTailBytes);
  }
  return std::nullopt;
}

ExitStatus killAndReap(pid_t child) {
  kill(child, SIGKILL);
  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0) throwErrno("waiting for a child");
  // LLVM's OpenMP library leaves this behind unless the process exits in the usual way.
  shm_unlink(fmt::format("/__KMP_REGISTERED_LIB_{}_{}", child, getuid()).c_str());
  return WIFSIGNALED(status) ? ExitStatus{0, WTERMSIG(status)} : ExitStatus{WEXITSTATUS(status)};
}

std::string withLastWords(const std::string& detail, std::string errors) {
  // LLVM's assembler follows its message with an excerpt.
  if (const size_t at = errors.rfind("error: "); at != std::string::npos)
    errors = errors.substr(0, errors.find('\n', at));
  errors.erase(errors.find_last_not_of('\n') + 1);
  errors.erase(0, errors.find_last_of('\n') + 1);
  return errors.empty() ? detail : fmt::format("{}, after printing: {}", detail, errors);
}

/// A child that waits for tools uses no processor time of its own.
enum class Labour { Own, OfTools };

std::function<std::string()> confined(const std::function<std::string()>& work, Labour labour) {
  return [&work, &confine = labour == Labour::Own ? confineComputing : confineTools] {
    if (confine) confine();
    return work();
  };
}

class RunningChild {
 public:
  RunningChild(const Limits& limits, const std::function<std::string()>& work)
      : seconds_(limits.seconds) {
    const pid_t parent = getpid();
    pid_ = fork();
    if (pid_ < 0) throwErrno("starting a child");
    if (pid_ == 0) {
      clockStart = &start_;
      becomeChild(parent, report_.writer.get(), errors_.writer.get(), limits, work);
    }
    report_.writer = Descriptor();
    errors_.writer = Descriptor();
  }

  /// Its time runs from here, since it may have been waiting to be heard.
  std::string finish(Labour labour) {
    start_ = Clock::now();
    const std::optional<std::string> delay =
        listen(report_, errors_, start_, seconds_,
               labour == Labour::Own ? std::optional(Pulse(pid_)) : std::nullopt);
    const ExitStatus status = killAndReap(pid_);
    if (delay) throw RunFailure(v1::OUTCOME_TIMEOUT, *delay);
    if (report_.received.size() < sizeof(Report)) {
      if (status.signal == SIGKILL) {
        throw RunFailure(v1::OUTCOME_OUT_OF_MEMORY, "was killed by the system, short of memory");
      }
      throw RunFailure(v1::OUTCOME_CRASH, withLastWords(status.describe(), errors_.received));
    }
    Report header = {};
    std::memcpy(&header, report_.received.data(), sizeof header);
    std::string text = report_.received.substr(sizeof header);
    if (header.outcome == v1::OUTCOME_OK) return text;
    if (header.outcome == v1::OUTCOME_CRASH) text = withLastWords(text, errors_.received);
    throw RunFailure(header.outcome, text, header.address);
  }

 private:
  double seconds_;
  Mapping sharedClock_ = Mapping::shared(sizeof *clockStart);
  std::atomic<Clock::time_point>& start_ = *new (sharedClock_.data()) std::atomic(Clock::now());
  Pipe report_;
  Pipe errors_;
  pid_t pid_;
};

std::vector<ChildResult> runTogether(const Limits& limits,
                                     const std::vector<std::function<std::string()>>& works,
                                     Labour labour) {
  std::deque<RunningChild> children;
  for (const auto& work : works) children.emplace_back(limits, confined(work, labour));
  std::vector<ChildResult> results;
  for (RunningChild& child : children) {
    try {
      results.emplace_back(child.finish(labour));
    } catch (const RunFailure& failure) {
      results.emplace_back(failure);
    }
  }
  return results;
}

}  // namespace

RunFailure RunFailure::withoutItsWords() const {
  const std::string detail = what();
  return {outcome_,
          detail.substr(0, std::min(detail.find(", after printing"), detail.find(" \"")))};
}

std::string runInChild(const Limits& limits, const std::function<std::string()>& work) {
  return RunningChild(limits, confined(work, Labour::Own)).finish(Labour::Own);
}

void confineChildren(std::function<void()> toComputing, std::function<void()> toTools) {
  confineComputing = std::move(toComputing);
  confineTools = std::move(toTools);
}

std::vector<ChildResult> runInChildren(const Limits& limits,
                                       const std::vector<std::function<std::string()>>& works) {
  return runTogether(limits, works, Labour::Own);
}

std::vector<ChildResult> runToolsInChildren(
    const Limits& limits, const std::vector<std::function<std::string()>>& works) {
  return runTogether(limits, works, Labour::OfTools);
}

void failChild(v1::Outcome outcome, std::string_view detail) { endChild({outcome}, detail); }

void restartClock() { clockStart->store(Clock::now(), std::memory_order_relaxed); }

void cutOffAfter(double seconds) {
  const auto microseconds = static_cast<int64_t>(seconds * 1e6);
  const itimerval timer = {.it_value = {microseconds / 1000000, microseconds % 1000000}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

void handleFaults(std::function<bool(char*)> handler) { faultHandler = std::move(handler); }

}  // namespace tunectl::jit
