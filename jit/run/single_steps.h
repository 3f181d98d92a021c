#pragma once

#include <vector>

#include "jit/run/rig.h"

namespace tunectl::jit {

/// Magnitudes of the floats and doubles that passed through a call's vector registers.
class SeenNumbers {
 public:
  /// Calls the kernel in this child and on this thread, one instruction at a time. A call that has
  /// more than `mostSteps` is watched in bursts, spread over the `seconds` that it takes otherwise.
  /// Sees nothing on other processors than x86-64, where a process cannot step itself.
  SeenNumbers(Rig& rig, Callable kernel, double seconds, int mostSteps);

  bool has(double number) const;
  int steps() const { return steps_; }

 private:
  std::vector<double> sorted_;
  int steps_ = 0;
};

}  // namespace tunectl::jit
