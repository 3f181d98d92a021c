#pragma once

#include "compiler/codegen/nest.h"

namespace tunectl::codegen {

/// The element, of a new array on the stack, that has a place for each point of these loops.
ir::Expr scratchTile(const std::vector<const Nest*>& loops, ir::Scalar type, Storage& storage);

ir::Block redirected(const ir::Block& code, const ir::Expr& from, const ir::Expr& to);

/// Where a register tile accumulates over several nested loops, moves its elements to a scratch
/// tile for all of them. Compilers keep that in registers, however short the innermost loop is.
void holdAccumulators(Nest& parent, Storage& storage);

}  // namespace tunectl::codegen
