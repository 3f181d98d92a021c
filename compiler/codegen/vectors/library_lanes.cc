// Vectorizer: calls of the maths library.

#include <bit>

#include "compiler/codegen/vectors/bits.h"
#include "compiler/codegen/vectors/calls.h"
#include "compiler/codegen/vectors/vectorizer.h"

namespace tunectl::codegen {

using ir::integerOfSize;

/// In some lanes `only`, if that mask is given.
Expr Vectorizer::call(const Expr& node, const Expr& only) {
  if (kindOf(*node) == CallKind::OfBits) return withSign(node);
  if (kindOf(*node) == CallKind::Formula) return byFormula(node);
  ir::Node wide = *mapOperands(node, [&](const Expr& operand) { return registers_.bind(operand); });
  wide.lanes = width_;
  if (only) {
    wide.value = kMasked;
    wide.operands.push_back(only);
  }
  return registers_.bind(ir::make(std::move(wide)));
}

Expr Vectorizer::byFormula(const Expr& node) {
  const std::string function = functionOf(*node);
  const Expr given = registers_.bind(spread(node->operands[0]));
  const Scalar type = given->type;
  if (function == "isnan") return truthOf(comparison(Op::NotEqual, given, given));
  if (function.starts_with("popcount")) {
    const auto bound = [&](const Expr& value) { return registers_.bind(value); };
    return converted(node->type, countOfOnes(given, bound));
  }
  if (function == "pow") return times(given, given);
  const auto another = [&](const char* name, std::vector<Expr> arguments) {
    return registers_.bind(call(ir::call(ir::builtinFor(name, type), type, std::move(arguments))));
  };
  if (function.starts_with('l'))
    return converted(node->type, another(function.ends_with("rint") ? "rint" : "round", {given}));

  // `round`. Only where the value may have a fraction, since an infinity would raise an exception.
  const Scalar bits = integerOfSize(sizeOf(type), false);
  const int64_t whole =
      type == Scalar::Float ? std::bit_cast<int32_t>(0x1p23F) : std::bit_cast<int64_t>(0x1p52);
  const Expr isSmall = registers_.bind(comparison(
      Op::Less, reinterpret(bits, another("fabs", {given})), spread(integer(whole, bits))));
  const Expr small =
      registers_.bind(reinterpret(type, binary(Op::BitAnd, isSmall, reinterpret(bits, given))));
  const Expr towardsZero = another("trunc", {small});
  const Expr fraction = another("fabs", {minus(small, towardsZero)});
  const Expr one = spread(ir::number(1, type));
  const Expr goesAway = comparison(Op::GreaterEqual, plus(fraction, fraction), one);
  const Expr step = reinterpret(type, binary(Op::BitAnd, goesAway, reinterpret(bits, one)));
  return merged(isSmall, plus(towardsZero, another("copysign", {step, small})), given);
}

Expr Vectorizer::withSign(const Expr& call) {
  const int bytes = sizeOf(call->type);
  const Scalar type = integerOfSize(bytes, true);
  const auto bitsOf = [&](int operand) {
    return reinterpret(type, registers_.bind(spread(call->operands[operand])));
  };
  const Expr size = bitsOf(0);
  if (isInteger(call->type)) {
    const Expr opposite = registers_.bind(reinterpret(call->type, unary(Op::Negate, size)));
    const Expr given = registers_.bind(reinterpret(call->type, size));
    return ir::make({Op::Max, call->type, width_, 0, "", {given, opposite}});
  }
  const Expr allButSign = spread(integer(bytes == 4 ? INT32_MAX : INT64_MAX, type));
  Expr bits = binary(Op::BitAnd, size, allButSign);
  if (call->operands.size() > 1)
    bits =
        binary(Op::BitOr, bits, binary(Op::BitAnd, bitsOf(1), unary(Op::Complement, allButSign)));
  return reinterpret(call->type, bits);
}

}  // namespace tunectl::codegen
