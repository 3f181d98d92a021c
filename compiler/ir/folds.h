#pragma once

// Assignments that fold a term into their target: sums, products, bit operations, minima, maxima.

#include "compiler/ir/stmt.h"

namespace tunectl::ir {

/// The statement as a marked fold that no order of the terms can overflow; nothing if it is none.
std::optional<Stmt> asFold(const Stmt& stmt);

/// Of a statement of the code that `asFold` takes, as it was written. So it is with integers, and
/// with the greatest or least of sizes, such as errors, among which no zero has a minus sign.
bool keepsBitsInAnyOrder(const Stmt& stmt, const Block& code);

/// Some terms of a fold may go to a partial result.
struct Partial {
  Stmt start;
  Stmt update;  ///< In the place of the fold.
  Stmt finish;  ///< Folds it into the target.
};
Partial partialOf(const Stmt& fold, const Block& code, const Expr& place);

}  // namespace tunectl::ir
