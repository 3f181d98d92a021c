#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/deadline.h"

namespace tunectl {

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

/// Throws a SystemError that reads "`action`: " and then errno's text.
[[noreturn]] void throwErrno(const std::string& action);

/// Waits for at least one byte, and returns how many were read: 0 at the end. Throws TimedOut.
size_t readSome(int fd, std::span<char> buffer, Deadline deadline = kNoDeadline);

std::string readToEnd(int fd, Deadline deadline = kNoDeadline);

/// A closed pipe is a SystemError, never SIGPIPE. The deadline needs a non-blocking descriptor.
void writeAll(int fd, std::string_view bytes, Deadline deadline = kNoDeadline);

}  // namespace tunectl
