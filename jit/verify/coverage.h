#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/harness/inputs.h"
#include "compiler/ir/kernel.h"

namespace tunectl::jit {

/// What a run of the counting code saw.
struct Coverage {
  /// Reads the trace. `lines` has the source line of each counted assignment.
  static Coverage fromTrace(const std::vector<int>& lines, ir::Sizes sizes, bool finished);

  ir::Sizes sizes;
  bool finished = false;
  std::vector<std::pair<int, int64_t>> counts;  ///< Each assignment's line, and how often it ran.
  std::map<int, std::string> fallbacks;         ///< Why each region that only fell back did so.
  bool overflowed = false;

  int neverRan() const;
  /// There are assignments, and none ran.
  bool isEmpty() const { return !counts.empty() && neverRan() == std::ssize(counts); }
};

/// A warning for each line whose assignment never ran, or seldom did under a branch on data.
std::vector<std::string> coverageWarnings(const Coverage& coverage, const ir::Kernel& kernel,
                                          const harness::Inputs& inputs);

}  // namespace tunectl::jit
