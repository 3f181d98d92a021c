#pragma once

// The memory that tunectl shares with the processes of a program whose calls it captures.

#include <array>
#include <atomic>
#include <ctime>

#include "proto/capture.h"

namespace tunectl::capture {

/// Holds a path at which that memory can be opened.
inline constexpr const char* kDeskVariable = "TUNECTL_CAPTURES";

enum class State : uint8_t {
  Wanted,
  Recording,
  Early,  ///< Recorded, until a later call takes its place.
  Recorded,
  // Why there is no record.
  TooLarge,
  NoRoom,
  Scattered,
  DoesInputOrOutput,
  Waits,
  Slow,
  Ended,
  NoProcess,
};

/// Comes first. A record for each slot follows, kMostBytes apart, in memory that is not yet taken.
struct Desk {
  static constexpr int kSlots = 32;
  static constexpr int64_t kBytes = (kSlots + 1) * kMostBytes;

  std::atomic<int64_t> bytesLeft;
  double runSeconds;  ///< What the program takes when it is left alone.
  /// When it is half done, by `now`. The time that recording takes is added.
  std::atomic<double> halfway;
  std::array<std::atomic<State>, kSlots> states;
  std::array<State, kSlots> outcomes;  ///< As the latest fork leaves them.

  Record& recordOf(int slot) {
    return *reinterpret_cast<Record*>(reinterpret_cast<char*>(this) + (slot + 1) * kMostBytes);
  }

  static double now() {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
  }
};

}  // namespace tunectl::capture
