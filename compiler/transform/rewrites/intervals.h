#pragma once

// Interval arithmetic, on values of up to 16 bits.

#include <algorithm>

#include "compiler/ir/expr.h"

namespace tunectl::transform {

struct Interval {
  int64_t low;
  int64_t high;

  bool holds(const Interval& other) const { return low <= other.low && other.high <= high; }
  Interval with(const Interval& other) const {
    return {std::min(low, other.low), std::max(high, other.high)};
  }
};

/// Of a long, as much as matters here. A `char` is signed on some targets only.
Interval intervalOf(ir::Scalar type);

/// Nothing for an operator that it does not follow on such operands.
std::optional<Interval> combined(ir::Op op, const Interval& a, const Interval& b);

/// The part of `values` for which `value op limit` holds, or fails. Where none does, any part.
Interval where(const Interval& values, ir::Op op, int64_t limit, bool holds);

/// Of sums and products, from those of their other operands. It is exact even where one of those
/// stands in several terms, as the weight in `a * w + b * (255 - w)` does.
Interval intervalOfPolynomial(const ir::Expr& expr,
                              const std::function<Interval(const ir::Expr&)>& ofOperand);

}  // namespace tunectl::transform
