#pragma once

#include "compiler/codegen/vectors/registers.h"

namespace tunectl::codegen {

/// Divides a vector of ints by one int, as C does, through a product. Both are variables.
Expr quotientBy(const Expr& dividends, const Expr& divisor, Registers& registers);

}  // namespace tunectl::codegen
