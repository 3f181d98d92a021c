#pragma once

// Array regions: what a part of a kernel reads and writes (Creusillet and Irigoin, 1996).

#include "compiler/analysis/formula.h"

namespace tunectl::analysis {

struct ArrayRegion {
  std::string array;
  bool isWrite;
  isl::map may;      ///< { the values of some outer loops -> element }
  isl::map certain;  ///< Those of them on which no data decide.
  bool isRegular;    ///< No data choose the element.

  bool isExact() const { return may.is_subset(certain); }
};

/// Of these statements, in each iteration of their first `depth` loops.
std::vector<ArrayRegion> regionsOf(const Plan& plan, const std::vector<int>& statements,
                                   size_t depth);

/// How many of a statement's loops go down to its innermost loop over tiles; 0 if it has none.
size_t tileDepthOf(const Plan& plan, int statement);

/// The values of a statement's first `depth` loops at one of its instances. `share` says how far
/// along each loop that lies. Nothing if it has no instance at these values.
std::optional<isl::set> iterationAt(const Plan& plan, int statement, size_t depth,
                                    const Sizes& values, double share = 0.5);

}  // namespace tunectl::analysis
