#pragma once

#include <sys/stat.h>

#include <chrono>
#include <ctime>
#include <filesystem>
#include <optional>

/// Telling which files a command has written.
namespace tunectl::client {

using FileMoment = std::chrono::system_clock::time_point;

inline FileMoment momentOf(const timespec& time) {
  return FileMoment(std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec));
}

/// Files are stamped by a clock that lags the exact one.
inline FileMoment fileSystemNow() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return momentOf(now);
}

/// Unlike the time of its content, no program can set this. Nothing but for a regular file.
inline std::optional<FileMoment> lastChangeOf(const std::filesystem::path& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return momentOf(status.st_ctim);
}

}  // namespace tunectl::client
