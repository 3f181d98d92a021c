#pragma once

// A statement's *tests* are its branches, selects, minima, maxima and wrap-arounds that depend on
// its iterators and on no data, in the order of evaluation. The first way of a test is its true
// arm, its first operand, or no wrapping.

#include "compiler/transform/steps.h"

namespace tunectl::transform {

/// For each test, the way that most instances take at these sizes; Both where there is none.
std::vector<Peel::Way> usualWays(const model::Statement& statement, const ir::Sizes& values);

}  // namespace tunectl::transform
