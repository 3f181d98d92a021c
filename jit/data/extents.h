#pragma once

#include <vector>

#include "jit/data/fill.h"

namespace tunectl::jit {

struct ExtentOptions {
  /// Also measures large arrays of fixed extents, of which small sizes use only a corner.
  bool trim = false;
  double cutOffSeconds = 0;  ///< For each run; 0 for none.
  /// By buffer: what its rows or tables are given at least, which saves the runs to find that.
  std::vector<Window> least;
};

/// The part of each buffer that the kernel may use. Where a declaration does not say, the
/// initialiser and the original run in memory that appears as they touch it, so that accesses of
/// every form count, inside regions or not. Throws RunFailure.
std::vector<Window> findExtents(const Filler& filler, const ExtentOptions& options);

}  // namespace tunectl::jit
