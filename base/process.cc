#include "base/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <thread>

#include "base/spawn.h"

namespace tunectl {
namespace {

struct Pipe {
  Descriptor readEnd;
  Descriptor writeEnd;
};

Pipe makePipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throwErrno("cannot make a pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

/// A file in memory that cannot grow: a child that writes without end neither blocks, as it would
/// on a pipe that nobody drains, nor fills the machine.
Descriptor makeErrorBuffer() {
  constexpr off_t kCapacity = 16 << 20;
  Descriptor buffer(memfd_create("errors", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!buffer || ftruncate(buffer.get(), kCapacity) != 0 ||
      fcntl(buffer.get(), F_ADD_SEALS, F_SEAL_GROW) != 0) {
    throwErrno("cannot make a buffer for a child's errors");
  }
  return buffer;
}

}  // namespace

std::string ExitStatus::describe() const {
  if (signal == 0) return fmt::format("exited with status {}", code);
  const char* name = sigabbrev_np(signal);
  if (name == nullptr) return fmt::format("was killed by signal {}", signal);
  return fmt::format("was killed by SIG{} ({})", name, sigdescr_np(signal));
}

Process::Process(const ProcessOptions& options) {
  Pipe toChild = makePipe();
  Pipe fromChild = makePipe();
  if (fcntl(toChild.writeEnd.get(), F_SETFL, O_NONBLOCK) != 0) throwErrno("cannot set up a pipe");
  if (!options.inheritErrors) errors_ = makeErrorBuffer();
  const int errors = errors_ ? errors_.get() : STDERR_FILENO;
  pid_ = spawn(options, {toChild.readEnd.get(), fromChild.writeEnd.get(), errors},
               Lifetime::EndsWithParent);
  input_ = std::move(toChild.writeEnd);
  output_ = std::move(fromChild.readEnd);
}

// The child is reaped here alone, so that its number cannot pass to a stranger whom we then signal.
Process::~Process() {
  kill();
  while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) continue;
}

std::string Process::takeErrors() {
  if (!errors_) return {};
  // The child shares our offset, which therefore says how much it wrote.
  std::string text(std::max<off_t>(0, lseek(errors_.get(), 0, SEEK_CUR)), '\0');
  text.resize(std::max<ssize_t>(0, pread(errors_.get(), text.data(), text.size(), 0)));
  lseek(errors_.get(), 0, SEEK_SET);
  return text;
}

void Process::signal(int number) const { killpg(pid_, number); }

void Process::kill() const {
  signal(SIGKILL);
  ::kill(pid_, SIGKILL);  // In case it has left its group.
}

std::optional<ExitStatus> Process::wait(Deadline deadline) const {
  const int flags = WEXITED | WNOWAIT | (deadline == kNoDeadline ? 0 : WNOHANG);
  for (std::chrono::microseconds pause(100);;
       pause = std::min(pause * 2, decltype(pause)(20'000))) {
    siginfo_t info{};
    if (waitid(P_PID, pid_, &info, flags) != 0 && errno != EINTR) {
      throwErrno("cannot wait for a child");
    }
    if (info.si_pid != 0) {
      return info.si_code == CLD_EXITED ? ExitStatus{.code = info.si_status}
                                        : ExitStatus{.signal = info.si_status};
    }
    if (Clock::now() >= deadline) return std::nullopt;
    std::this_thread::sleep_for(pause);
  }
}

ProgramResult runProgram(const ProcessOptions& options, Deadline deadline) {
  Process process(options);
  process.closeInput();
  std::string output = readToEnd(process.output(), deadline);
  const std::optional<ExitStatus> status = process.wait(deadline);
  if (!status) throw TimedOut();
  return {*status, std::move(output), process.takeErrors()};
}

pid_t startDaemon(const ProcessOptions& options, const std::filesystem::path& log) {
  const Descriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  if (!nothing) throwErrno("cannot open /dev/null");
  const Descriptor output(open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  if (!output) throwErrno("cannot open " + log.string());
  return spawn(options, {nothing.get(), output.get(), output.get()}, Lifetime::Independent);
}

std::string siblingProgram(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name);
}

}  // namespace tunectl
