#pragma once

// The red-white pebble game, played for one order: the oracle of both bounds.

#include "compiler/analysis/formula.h"

namespace tunectl::analysis {

struct Game {
  int64_t instances = 0;
  int64_t optimal = 0;  ///< Loads, where the value that is needed last makes room.
  int64_t leastRecentlyUsed = 0;
};

/// All that an instance touches is in the fast memory together, and a write loads nothing. Whatever
/// data decide on is taken to happen. Needs regular accesses, and `roomFor` each statement.
Game play(const Plan& plan, const Sizes& values, int64_t words);

}  // namespace tunectl::analysis
