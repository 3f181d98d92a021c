// Vectorizer: keeps quiet the lanes that a branch leaves out.

#include <algorithm>

#include "compiler/codegen/vectors/bits.h"
#include "compiler/codegen/vectors/calls.h"
#include "compiler/codegen/vectors/vectorizer.h"

namespace tunectl::codegen {

/// How to keep an operation from raising a floating-point exception, or setting errno, in lanes
/// that the source would not have run.
Vectorizer::Muffling Vectorizer::mufflingOf(const Expr& node) {
  if (node->operands.empty() || isClosed(node)) return Muffling::Needless;
  const Scalar from = node->operands[0]->type;
  const bool isFloating = !isInteger(node->type);
  if (node->op == Op::Call) {
    switch (kindOf(*node)) {
      case CallKind::OfBits:
      case CallKind::Part: return Muffling::Needless;
      case CallKind::Root:
      case CallKind::Rounding: return Muffling::ByNan;
      case CallKind::Formula:
      case CallKind::Extreme: return Muffling::ByZeros;
      default: return Muffling::BySkipping;
    }
  }
  if (node->op == Op::Cast && isFloating == isInteger(from)) return Muffling::ByZeros;
  if (node->op >= Op::Less && node->op <= Op::GreaterEqual && !isInteger(from))
    return Muffling::ByZeros;
  const bool computes = node->op == Op::Cast || node->op == Op::Fused ||
                        (node->op >= Op::Add && node->op <= Op::Divide);
  return isFloating && computes ? Muffling::ByNan : Muffling::Needless;
}

Expr Vectorizer::muffled(const Expr& node, Muffling how) {
  if (how == Muffling::BySkipping) return call(node, active(sizeOf(node->type)));
  ir::Node changed = *node;
  // The addend of a fused sum does not reach its product.
  const std::span inputs(changed.operands.data(),
                         node->op == Op::Fused ? 2 : changed.operands.size());
  const auto masked = [&](const Expr& input, Op op) {
    Expr bits = active(sizeOf(input->type));
    if (op == Op::BitOr) bits = unary(Op::Complement, bits);
    return reinterpret(input->type, binary(op, reinterpret(bits->type, spread(input)), bits));
  };
  if (how == Muffling::ByZeros) {
    for (Expr& input : inputs) {
      if (!isClosed(input)) input = masked(input, Op::BitAnd);
    }
    return widen(ir::make(std::move(changed)));
  }
  // All ones are a quiet NaN, which passes through arithmetic and raises nothing.
  const auto isQuiet = [&](const Expr& input) { return arm->quiet.contains(input); };
  const auto quieten = [&](Expr& input) {
    input = *arm->quiet.insert(masked(input, Op::BitOr)).first;
  };
  for (Expr& input : changed.operands) {
    if (registers_.storage().loadsStrays && !isClosed(input) && !isQuiet(input)) quieten(input);
  }
  if (std::ranges::none_of(inputs, isQuiet))
    quieten(*std::ranges::max_element(inputs, {}, &ir::Node::lanes));
  return *arm->quiet.insert(widen(ir::make(std::move(changed)))).first;
}

}  // namespace tunectl::codegen
