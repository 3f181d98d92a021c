#pragma once

#include "compiler/model/scop.h"
#include "compiler/transform/recipe.h"

namespace tunectl::transform {

/// What brings products and sums together as a compiler does, so that `contract` can speak of them.
/// It takes complex numbers apart, and unrolls short loops whose rounds may fuse unlike each other.
Recipe stepsForFusing(const std::shared_ptr<const Scop>& region);

/// The depth of the loop that a compiler would vectorise, having unrolled those inside; or -1.
int innermostLongLoop(const Scop& scop, int statement);

}  // namespace tunectl::transform
