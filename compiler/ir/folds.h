#pragma once

// Assignments that fold a term into their target: sums, products, bit operations, minima, maxima.

#include "compiler/ir/stmt.h"

namespace tunectl::ir {

/// The statement as a marked fold that no order of the terms can overflow; nothing if it is none.
std::optional<Stmt> asFold(const Stmt& stmt);

/// `total` with one more term.
Expr folded(Op fold, const Expr& total, const Expr& term);

/// What a partial result starts from, so that folding it into `total` later is right.
Expr startOfPartial(Op fold, const Expr& total);

}  // namespace tunectl::ir
