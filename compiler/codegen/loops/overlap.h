#pragma once

// A row's partial strips, run as whole register tiles that are moved inward. Some instances then
// run twice, and store the same both times. Unlike an edge, that needs no masks and no tests.

#include "compiler/codegen/loops/steady.h"

namespace tunectl::codegen {

/// Generates the iterations from one to another of a steady state. There may be none.
using StripGenerator = std::function<Block(const Expr& first, const Expr& last)>;

/// An `if` that runs all of an innermost loop in that way. Its `otherwise` is left for the runs in
/// which no register tile is whole. Nothing unless the loop's pieces ask for it, all run over the
/// same row, and each place in that row keeps to its own results. `around` holds around the loop.
std::optional<Stmt> withOverlap(const Nest& loop, const Steady& steady, const isl::set& around,
                                Storage& storage, const StripGenerator& strips);

}  // namespace tunectl::codegen
