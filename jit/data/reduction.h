#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "compiler/ir/kernel.h"

namespace tunectl::jit {

/// Smaller problems that stand in for a long one while candidates are tried. They have fewer time
/// steps, and where that is not enough shorter loops, with the same strides. Nothing here runs.
class Reduction {
 public:
  /// The kernel must outlive it.
  Reduction(const ir::Kernel& kernel, ir::Sizes full, const std::vector<int64_t>& cacheBytes);

  const ir::Sizes& fullSizes() const { return full_; }

  /// An estimate of the part of the full problem's work that these sizes leave.
  double shareOf(const ir::Sizes& sizes) const;

  /// Sizes with about that share, whatever it does to the caches: for a first, rough timing.
  ir::Sizes probe(double share) const;

  /// A size on which no region's work depends may count a loop around the regions, or nothing at
  /// all, as a divisor does. Of those that a probe cuts, this keeps whole from now on each with
  /// which the probe `takesNoLonger`. True if there was one.
  bool keepIdleSizes(const ir::Sizes& probe,
                     const std::function<bool(const ir::Sizes&)>& takesNoLonger);

  /// The sizes to explore at, where the original takes that long in full. They are the full ones
  /// where no reduction both keeps the cache behaviour and saves much.
  ir::Sizes standIn(double fullSeconds) const;

 private:
  struct Goal {
    double stepsShare;    ///< Time steps are cut for this,
    double lengthsShare;  ///< and then lengths for this.
    int64_t fewestSteps;
    double leastBytes;
  };

  ir::Sizes reduced(const Goal& goal) const;
  ir::Sizes withLengthsCapped(ir::Sizes sizes, int64_t cap) const;
  double workAt(const ir::Sizes& sizes) const;

  const ir::Kernel& kernel_;
  ir::Sizes full_;
  std::set<std::string> steps_;       // More work on the same data.
  std::set<std::string> outerSteps_;  // The same, around the regions, where no recipe reaches.
  std::set<std::string> lengths_;     // More work on more data.
  double leastBytes_ = 0;             // That leave the data in the caches where they were.
  double leastInLastCache_ = 0;       // The same, but for the last cache.
};

}  // namespace tunectl::jit
