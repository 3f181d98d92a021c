#pragma once

// Sizes at which a rounding shows that only some iterations make; see compiler/ir/seats.h.

#include <set>

#include "jit/data/workload.h"

namespace tunectl::jit {

/// Short loops that take each seat.
std::set<ir::Sizes> sizesOfEachRemainder(const Workload& explored);

/// A rounding deep inside a formula shows in few results, and short loops have too few. So each
/// size is long in turn, while the others leave iterations over.
std::set<ir::Sizes> sizesWithManyResults(const Workload& explored);

/// A loop takes a seat of its last iterations only once, so these run it many times at each length.
std::set<ir::Sizes> sizesWithManyEnds(const Workload& explored);

}  // namespace tunectl::jit
