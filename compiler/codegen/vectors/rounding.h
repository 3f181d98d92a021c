#pragma once

// Spells out what C leaves to the compiler about floating point, so that no order of the loops
// changes a bit.

#include "compiler/codegen/nest/nest.h"

namespace tunectl::codegen {

/// The statement's code with a Fused node for each multiply-add that is to be fused, and with the
/// operands of fmax and fmin in a fixed order. Where fusing changes towards the end of a loop, a
/// Select that isUsualChoice() picks the version.
Block withExplicitRounding(const Statement& statement, const Scop& scop);

/// A Select on an Index comparison that holds in all but the last few iterations of some loop.
/// Its arms differ only in how they round.
bool isUsualChoice(const Expr& expr);

}  // namespace tunectl::codegen
