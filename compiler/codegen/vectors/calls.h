#pragma once

// What becomes of a call of the maths library in vectors.

#include "compiler/ir/expr.h"

namespace tunectl::codegen {

enum class CallKind : uint8_t {
  OfBits,    ///< `fabs`, `copysign` and `abs` are operations on bits.
  Part,      ///< Of a complex symbol, which is the same in all lanes.
  Root,      ///< This and the next are one instruction.
  Rounding,  ///< To a whole number.
  Formula,   ///< A few operations give its bits: `round`, `lrint`, `isnan` or a square.
  Extreme,   ///< `fmax` and `fmin`: a comparison, but for zeros of two signs and for NaNs.
  Rare,      ///< It is there for the odd case.
  Library,   ///< One call for each lane; or one for all, under --fp relaxed.
};

CallKind kindOf(const ir::Node& call);

/// `sin`, for `__builtin_sin` and `__builtin_sinf`.
std::string functionOf(const ir::Node& call);

/// A Call in lanes has operands that are variables or constants, some of them scalars. With this
/// `value`, its last is a mask, and it is made only in the lanes where that is set.
inline constexpr int64_t kMasked = 1;

}  // namespace tunectl::codegen
