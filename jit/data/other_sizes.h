#pragma once

#include <string>
#include <vector>

#include "compiler/ir/kernel.h"

namespace tunectl::jit {

// No size here exceeds the tuned one, so that arrays of fixed extents still hold the data.

/// Sizes at which a run costs little. Those that are equal, or in some order, stay so.
ir::Sizes smallSizes(const ir::Sizes& tuned);

/// Distinct sizes that leave loops empty and tiles and vectors partial, roughly cheapest first.
std::vector<ir::Sizes> awkwardSizes(const ir::Sizes& tuned);

/// Distinct sizes at which each loop in turn has whole vectors and every number of iterations left
/// over, roughly cheapest first.
std::vector<ir::Sizes> surveySizes(const ir::Sizes& tuned);

/// Such as `n=3, steps=0`.
std::string toString(const ir::Sizes& sizes);

}  // namespace tunectl::jit
