#pragma once

#include <functional>
#include <thread>

#include "base/deadline.h"

namespace tunectl {

/// Far more than anything in a test should take. It only keeps a broken test from hanging.
inline constexpr double kTestPatienceSeconds = 240;

inline bool eventually(const std::function<bool()>& holds) {
  const Deadline deadline = secondsFromNow(kTestPatienceSeconds);
  while (!holds()) {
    if (Clock::now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return true;
}

}  // namespace tunectl
