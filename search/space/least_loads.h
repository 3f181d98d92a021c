#pragma once

// IOUB for a whole region: the order, among the search's layouts and shapes and their tilings, for
// which the fewest loads can be proved.

#include "compiler/analysis/bands.h"
#include "compiler/transform/recipe.h"

namespace tunectl::search {

struct UpperBound {
  analysis::Loads loads;
  transform::Recipe steps;
};

/// One for each size of memory, in words. Where data choose elements, they must not also decide how
/// often.
std::vector<UpperBound> upperBounds(const std::shared_ptr<const model::Scop>& scop,
                                    const ir::Sizes& sizes, const std::vector<int64_t>& words);

}  // namespace tunectl::search
