#pragma once

#include <algorithm>
#include <chrono>

#include "base/error.h"

namespace tunectl {

using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;

inline constexpr Deadline kNoDeadline = Deadline::max();

inline Deadline secondsFromNow(double seconds) {
  constexpr double kTenYears = 3.2e8;  // Keeps the clock's integer from overflowing.
  const std::chrono::duration<double> wait(std::min(seconds, kTenYears));
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(wait);
}

inline double secondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// A deadline passed first.
class TimedOut : public SystemError {
 public:
  TimedOut() : SystemError("timed out") {}
};

}  // namespace tunectl
