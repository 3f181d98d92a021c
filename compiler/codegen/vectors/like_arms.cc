#include "compiler/codegen/vectors/like_arms.h"

#include "compiler/codegen/vectors/calls.h"

namespace tunectl::codegen {
namespace {

/// In additions.
constexpr int kChoice = 1;
constexpr int kDivision = 8;
constexpr int kCall = 40;

/// What the node itself costs, if it is floating-point arithmetic; otherwise 0.
int weightOf(const Expr& node) {
  const auto isWhole = [](const Expr& one) { return isInteger(one->type); };
  if (isWhole(node) || std::ranges::any_of(node->operands, isWhole)) return 0;
  if (node->op == Op::Divide) return kDivision;
  if (node->op == Op::Call && node->name.starts_with("__builtin_")) {
    const CallKind kind = kindOf(*node);
    return kind == CallKind::Root ? kDivision : kind == CallKind::Library ? kCall : 0;
  }
  const bool isPlain = node->op == Op::Negate || node->op == Op::Fused ||
                       (node->op >= Op::Add && node->op <= Op::Multiply);
  return isPlain ? 1 : 0;
}

bool areAlike(const Expr& a, const Expr& b) {
  return a->op == b->op && a->type == b->type && a->value == b->value && a->name == b->name &&
         std::ranges::equal(a->operands, b->operands, {}, &ir::Node::type, &ir::Node::type);
}

struct Merger {
  const Expr& condition;
  const ExprSet& free;

  struct Result {
    Expr value;
    int saving;
  };

  Result run(const Expr& a, const Expr& b) const {
    if (same(a, b)) return {a, kChoice};
    Result apart = {ir::select(condition, a, b), 0};
    const auto costsNothing = [&](const Expr& one) { return isClosed(one) || free.contains(one); };
    if (weightOf(a) == 0 || !areAlike(a, b) || costsNothing(a) || costsNothing(b)) return apart;
    // Compilers have ways of their own with constants: they fold a call, or expand a power.
    const auto keepsConstants = [](const Expr& x, const Expr& y) {
      return same(x, y) || (!isClosed(x) && !isClosed(y));
    };
    if (a->op == Op::Call && !std::ranges::equal(a->operands, b->operands, keepsConstants))
      return apart;
    ir::Node node = *a;
    int saving = weightOf(a) + kChoice;
    for (size_t i = 0; i < node.operands.size(); ++i) {
      const Result part = run(a->operands[i], b->operands[i]);
      node.operands[i] = part.value;
      saving += part.saving - kChoice;
    }
    return saving > 0 ? Result{ir::make(std::move(node)), saving} : apart;
  }
};

}  // namespace

Expr withLikeArmsMerged(const Expr& condition, const Expr& whenTrue, const Expr& whenFalse,
                        const ExprSet& free) {
  if (same(whenTrue, whenFalse)) return nullptr;
  const Merger::Result result = Merger{condition, free}.run(whenTrue, whenFalse);
  return result.saving > 0 ? result.value : nullptr;
}

}  // namespace tunectl::codegen
