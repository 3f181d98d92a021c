#pragma once

// A loop over all cells that finds its place by `i / width` and `i % width`. It becomes a loop for
// each coordinate, and the divisions give their iterators.

#include "compiler/frontend/values/lessons.h"
#include "compiler/frontend/values/nest.h"

namespace tunectl::frontend {

struct Division {
  Expr quotient;
  Expr remainder;
};

/// Nothing unless the divisor is the size of some such loops, and the dividend counts through them.
/// Learns where a loop would have to be cut for that.
std::optional<Division> divideFlatIndex(const Expr& dividend, const Expr& divisor, const Nest& nest,
                                        Lessons& lessons);

/// The lengths of the loops that it is cut into, outermost first. Empty where it stays whole.
std::vector<Expr> lengthsOfParts(const Nest::Loop& loop, const Lessons& lessons);

}  // namespace tunectl::frontend
