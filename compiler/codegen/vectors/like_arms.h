#pragma once

#include "compiler/codegen/nest/nest.h"

namespace tunectl::codegen {

/// `c ? a / b : x / y` as `(c ? a : x) / (c ? b : y)`, and so on inwards, as far as that saves
/// work. Each lane then does just what its own arm does. What is in `free` is computed in any case.
/// Null if nothing is saved.
Expr withLikeArmsMerged(const Expr& condition, const Expr& whenTrue, const Expr& whenFalse,
                        const ExprSet& free);

/// A branch whose arms are like assignments, as from two calls of one helper, as one such list on
/// chosen operands. Every element that it names must be safe to load. Nothing if that saves no
/// work.
std::optional<Block> asOneArm(const Stmt& branch, int& locals);

}  // namespace tunectl::codegen
