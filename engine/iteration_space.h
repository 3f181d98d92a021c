#pragma once

#include "compiler/model/program.h"
#include "proto/iteration_space.pb.h"

namespace tunectl::engine {

/// Nests of one loop are left out. Throws InputError for a malformed or illegal recipe, and where
/// the loops are too intricate.
v1::IterationSpace iterationSpaceOf(const model::Program& program, const ir::Sizes& sizes,
                                    const std::string& recipe);

}  // namespace tunectl::engine
