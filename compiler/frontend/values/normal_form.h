#pragma once

// Bounds and subscripts, multiplied out.

#include "compiler/ir/polynomial.h"

namespace tunectl::frontend {

/// Each throws Refusal where a coefficient overflows or the terms become too many.
struct CheckedIntegers {
  using Number = int64_t;
  static int64_t sum(int64_t a, int64_t b);
  static int64_t product(int64_t a, int64_t b);
  static void admit(size_t terms);
};
using Polynomial = ir::Polynomial<CheckedIntegers>;

/// The Within nodes that a Polynomial of the expression drops.
std::vector<ir::Expr> assumptionsOf(const ir::Expr& expr);
/// An expression of the same value that also carries the assumptions.
ir::Expr assuming(ir::Expr expr, const std::vector<ir::Expr>& assumptions);
/// Multiplied out, with its assumptions kept.
ir::Expr normalized(const ir::Expr& expr);

}  // namespace tunectl::frontend
