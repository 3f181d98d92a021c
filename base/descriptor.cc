#include "base/descriptor.h"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

namespace tunectl {
namespace {

void awaitEvent(int fd, short event, Deadline deadline) {
  constexpr int64_t kLongestPollMs = 60'000;
  pollfd request{.fd = fd, .events = event};
  while (true) {
    const int64_t left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    const int ready = poll(&request, 1, static_cast<int>(std::clamp(left, {}, kLongestPollMs)));
    if (ready > 0) return;
    if (ready < 0 && errno != EINTR) throwErrno("cannot wait for a descriptor");
    if (Clock::now() >= deadline) throw TimedOut();
  }
}

/// Swallows this thread's SIGPIPE while it lives, and leaves the process's disposition alone.
class PipeSignalGuard {
 public:
  PipeSignalGuard() {
    sigemptyset(&pipeSignal_);
    sigaddset(&pipeSignal_, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipeSignal_, &previous_);
  }
  ~PipeSignalGuard() {
    const timespec noWait{};
    sigtimedwait(&pipeSignal_, nullptr, &noWait);
    pthread_sigmask(SIG_SETMASK, &previous_, nullptr);
  }

 private:
  sigset_t pipeSignal_{};
  sigset_t previous_{};
};

}  // namespace

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

void throwErrno(const std::string& action) {
  const std::string reason = std::generic_category().message(errno);
  throw SystemError(action + ": " + reason);
}

size_t readSome(int fd, std::span<char> buffer, Deadline deadline) {
  while (true) {
    awaitEvent(fd, POLLIN, deadline);
    const ssize_t count = read(fd, buffer.data(), buffer.size());
    if (count >= 0) return count;
    if (errno != EINTR && errno != EAGAIN) throwErrno("cannot read");
  }
}

std::string readToEnd(int fd, Deadline deadline) {
  std::string bytes;
  std::array<char, 1 << 16> buffer;
  while (const size_t count = readSome(fd, buffer, deadline)) {
    bytes.append(buffer.data(), count);
    if (Clock::now() >= deadline) throw TimedOut();
  }
  return bytes;
}

void writeAll(int fd, std::string_view bytes, Deadline deadline) {
  const PipeSignalGuard guard;
  while (!bytes.empty()) {
    awaitEvent(fd, POLLOUT, deadline);
    const ssize_t count = write(fd, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno != EINTR && errno != EAGAIN) {
      throwErrno("cannot write");
    }
  }
}

}  // namespace tunectl
