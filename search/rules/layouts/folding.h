#pragma once

// Rows that wrap around have the last depend on the first. Folded in the middle, so that the far
// half runs from its end, neighbours stay near each other, and a wave can pass.

#include "search/nest/draft.h"

namespace tunectl::search {

/// The loops over rows that rewrites have made.
struct NewRows {
  std::vector<Loop> pinned;  ///< Over the one row of a boundary.
  std::vector<Loop> far;     ///< Beyond the middle. They are yet to be reversed.
};

/// Cuts each sweep inside `repeats` in two, and has the boundaries at the far end count from there.
bool halveSweeps(Draft& draft, const Loop& repeats, NewRows& rows);

}  // namespace tunectl::search
