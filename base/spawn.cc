#include "base/spawn.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <condition_variable>
#include <csignal>
#include <filesystem>
#include <future>
#include <map>
#include <mutex>
#include <queue>
#include <set>
#include <thread>

namespace tunectl {
namespace {

/// All that the child needs, made beforehand: between vfork and exec it may not allocate.
struct Launch {
  const ProcessOptions& options;
  std::array<int, 3> streams;
  Lifetime lifetime;
  char* const* arguments;
  char* const* environment;
  pid_t parent = getpid();
  volatile int error = 0;  ///< Written by the child, which shares our memory.
};

bool setLimit(int resource, int64_t value) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0) return false;
  limit.rlim_cur = limit.rlim_max = std::min<rlim_t>(value, limit.rlim_max);
  return setrlimit(resource, &limit) == 0;
}

bool installStreams(std::array<int, 3> streams) {
  // Moved out of the way first, in case one of them is itself 0, 1 or 2.
  for (int& fd : streams) fd = fcntl(fd, F_DUPFD, 3);
  for (int target = 0; target < 3; ++target) {
    if (dup2(streams[target], target) < 0) return false;
  }
  closefrom(3);
  return true;
}

bool prepareChild(const Launch& launch) {
  const ProcessOptions& options = launch.options;
  if (launch.lifetime == Lifetime::Independent) {
    if (setsid() < 0) return false;
  } else if (setpgid(0, 0) != 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 ||
             getppid() != launch.parent) {
    return false;
  }
  for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  return installStreams(launch.streams) && setLimit(RLIMIT_CORE, 0) &&
         (options.memoryBytes == 0 || setLimit(RLIMIT_AS, options.memoryBytes)) &&
         (options.cpuSeconds == 0 || setLimit(RLIMIT_CPU, options.cpuSeconds)) &&
         (options.directory.empty() || chdir(options.directory.c_str()) == 0) &&
         sigprocmask(SIG_SETMASK, &none, nullptr) == 0;
}

[[noreturn]] void becomeChild(Launch& launch) {
  if (prepareChild(launch)) execvpe(launch.arguments[0], launch.arguments, launch.environment);
  launch.error = errno;
  _exit(127);
}

/// tunectl's own programs are packaged apart, so one may be there without another.
void requireInstalled(const std::filesystem::path& program) {
  static const std::map<std::string, std::string> packages = {{"tune-engine", "tunectl-client"},
                                                              {"tune-runner", "tunectl-worker"},
                                                              {"tune-server", "tunectl-server"},
                                                              {"tune-worker", "tunectl-worker"}};
  const auto package = packages.find(program.filename());
  if (package == packages.end() || std::filesystem::exists(program)) return;
  throw SystemError(
      fmt::format("{} is not installed in {}; install the package {}, or tunectl for every part",
                  package->first, program.parent_path().string(), package->second));
}

/// posix_spawn can set neither limits nor a death signal, and fork would run gRPC's handlers.
pid_t forkAndExecute(Launch& launch) {
  const pid_t pid = vfork();
  if (pid == 0) becomeChild(launch);
  if (pid > 0 && launch.error == 0) return pid;
  if (pid > 0) {
    waitpid(pid, nullptr, 0);
    errno = launch.error;
  }
  throwErrno("cannot start " + launch.options.arguments.front());
}

/// Linux sends the death signal when the parent *thread* ends, so one lasting thread starts every
/// child. It blocks all signals, so that no handler of ours runs in a child that shares our memory.
class SpawningThread {
 public:
  SpawningThread() {
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    std::thread(&SpawningThread::serve, this).detach();
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  }

  pid_t start(Launch& launch) {
    std::unique_lock lock(mutex_);
    std::future<pid_t> pid =
        tasks_.emplace([&launch] { return forkAndExecute(launch); }).get_future();
    lock.unlock();
    taskReady_.notify_one();
    return pid.get();
  }

 private:
  [[noreturn]] void serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      taskReady_.wait(lock, [this] { return !tasks_.empty(); });
      tasks_.front()();
      tasks_.pop();
    }
  }

  std::mutex mutex_;
  std::condition_variable taskReady_;
  std::queue<std::packaged_task<pid_t()>> tasks_;
};

std::vector<std::string> environmentFor(const ProcessOptions& options) {
  static const std::set<std::string> harmless = {"PATH", "LD_LIBRARY_PATH", "TUNECTL_SYSFS",
                                                 "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"};
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    const std::string name = text.substr(0, text.find('='));
    if (!options.environment.contains(name) &&
        (!options.hidesEnvironment || harmless.contains(name)))
      entries.push_back(text);
  }
  for (const auto& [name, value] : options.environment) entries.push_back(name + '=' + value);
  return entries;
}

std::vector<char*> pointersTo(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

pid_t spawn(const ProcessOptions& options, const std::array<int, 3>& streams, Lifetime lifetime) {
  requireInstalled(options.arguments.front());
  static SpawningThread& thread = *new SpawningThread;  // Runs until the process ends.
  std::vector<std::string> arguments = options.arguments;
  std::vector<std::string> environment = environmentFor(options);
  const std::vector<char*> argumentPointers = pointersTo(arguments);
  const std::vector<char*> environmentPointers = pointersTo(environment);
  Launch launch{options, streams, lifetime, argumentPointers.data(), environmentPointers.data()};
  return thread.start(launch);
}

}  // namespace tunectl
