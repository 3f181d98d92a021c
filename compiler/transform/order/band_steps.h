#pragma once

#include "compiler/analysis/ioub/ioub.h"
#include "compiler/transform/recipe.h"

namespace tunectl::transform {

/// The same, with no tile larger than the step `tile` takes.
analysis::Tiling withinLimits(analysis::Tiling tiling, const std::vector<int64_t>& extents);

/// The steps that give a tiling to a statement's loops after its first `outer`. A loop of size 1
/// stands among the loops over tiles, and one whose size reaches its extent stays inside them.
Recipe stepsOf(const analysis::Tiling& tiling, const std::vector<int64_t>& extents,
               const Plan& plan, int statement, size_t outer);

}  // namespace tunectl::transform
