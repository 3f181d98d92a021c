#pragma once

#include "compiler/codegen/nest.h"

namespace tunectl::codegen {

/// The element, of a new array on the stack, that has a place for each point of these loops.
ir::Expr scratchTile(const std::vector<const Nest*>& loops, ir::Scalar type, Storage& storage);

/// The loops of `tile` around a copy, at the points that remain once the other counters from
/// `depth` on are projected out.
Nest copyOverTile(Names counters, isl::set points, int depth, const std::vector<const Nest*>& tile,
                  ir::Stmt copy);

ir::Block redirected(const ir::Block& code, const ir::Expr& from, const ir::Expr& to);

/// Where a register tile accumulates over several nested loops, moves its elements to a scratch
/// tile for all of them. Compilers keep that in registers, however short the innermost loop is.
void holdAccumulators(Nest& parent, Storage& storage);

}  // namespace tunectl::codegen
