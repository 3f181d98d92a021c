#pragma once

// A running minimum, or the place of a maximum, seldom changes. Lanes that would take turns at it
// can all test it first: unless one of them passes, none will in its turn either.

#include "compiler/codegen/vectors/selects.h"

namespace tunectl::codegen {

/// Comparisons of which one must hold, at the start, for the code to change anything. Each is safe
/// to make in all lanes at once. Empty if there are no such.
std::vector<Expr> testsForRecord(const Block& code, const std::string& lane);

}  // namespace tunectl::codegen
