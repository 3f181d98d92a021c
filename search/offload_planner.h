#pragma once

// Makes the choices that `offload(memory=64K)` leaves open: which nests are distributed, their
// tiles, and each array's buffers.

#include "compiler/model/program.h"
#include "compiler/transform/recipe.h"

namespace tunectl::search {

/// The recipe with those choices as steps, so that it can be replayed. One that leaves none open
/// stays as it is. Throws InputError where no tile fits.
transform::Recipe withOffloadPlanned(const model::Program& program, transform::Recipe recipe);

/// The same for a recipe's text, within the limits of work on one recipe.
std::string withOffloadPlanned(const model::Program& program, const std::string& recipe);

}  // namespace tunectl::search
