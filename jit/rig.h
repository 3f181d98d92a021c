#pragma once

#include <span>
#include <vector>

#include "jit/linker.h"
#include "jit/workload.h"

namespace tunectl::jit {

/// The cost of one call. Whatever else is to be measured belongs here, and in `Rig::timedCall`.
struct Sample {
  double seconds = 0;
  std::vector<double> nestSeconds;
};

/// A child's own copy of a workload, with its pages touched and its threads started.
class Rig {
 public:
  Rig(const Workload& workload, int threads);

  Program load(const Object& object) const;

  /// The first call, whose results stay in the arena. A cut-off of 0 is none.
  Sample callOnce(const Program& program, int nests, double cutOffSeconds);

  /// A hash of the memory that `callOnce` allocated and did not free.
  uint64_t survivors() const { return survivors_; }

  /// The mean of as many calls as fill a millisecond. Before each, outside the timed part, the
  /// parts of the arena that a call changes get their inputs back.
  Sample sample(const Program& program, int nests, std::span<const Window> changed) const;

 private:
  double timedCall(const Program& program) const;

  const Workload& workload_;
  int threads_;
  uint64_t survivors_ = 0;
};

}  // namespace tunectl::jit
