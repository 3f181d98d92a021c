#pragma once

// Assignments that fold a term into their target: sums, products, bit operations, minima, maxima.

#include "compiler/ir/stmt.h"

namespace tunectl::ir {

/// The statement as a marked fold that no order of the terms can overflow; nothing if it is none.
std::optional<Stmt> asFold(const Stmt& stmt);

/// Of a statement of the code that `asFold` takes, as it was written. So it is with integers, and
/// with the greatest or least of sizes, such as errors, among which no zero has a minus sign.
bool keepsBitsInAnyOrder(const Stmt& stmt, const Block& code);

/// Some terms may go to a partial result: what that starts as, and the fold's target with it.
Expr startOfPartial(const Stmt& stmt);
Expr withPartial(const Stmt& stmt, const Expr& partial);

}  // namespace tunectl::ir
