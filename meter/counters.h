#pragma once

#include <optional>

#include "base/descriptor.h"
#include "meter/events.h"

namespace tunectl::meter {

/// The kernel shares too few counters out in turns of a few milliseconds. Each gets some of this.
inline constexpr double kCounterWindowSeconds = 0.02;

/// Differences and sums of readings are readings too. Resetting would not do: it keeps the times,
/// and the counts of threads that have ended.
struct Reading {
  uint64_t count = 0;
  uint64_t enabledNanoseconds = 0;
  uint64_t runningNanoseconds = 0;

  void addSpan(const Reading& from, const Reading& to);

  /// The count, scaled up for the time that it waited its turn. Nothing if it never had one.
  std::optional<double> estimate() const;
};

/// One perf event, counting from the moment that it is opened. Constructors throw Unmeasurable.
class Counter {
 public:
  /// In user mode, for this thread and all that it starts from now on.
  explicit Counter(const Event& event);
  /// For whatever runs on one CPU, or in its package.
  Counter(const Event& event, int cpu);

  Reading read() const;

 private:
  Descriptor file_;
};

}  // namespace tunectl::meter
