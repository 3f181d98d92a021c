#include "compiler/codegen/vectors/like_arms.h"

#include "compiler/codegen/vectors/calls.h"
#include "compiler/codegen/vectors/selects.h"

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
    if (kind == CallKind::OfBits || ir::isSquare(*node)) return 1;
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

/// Compilers have ways of their own with constants: they fold a call, or expand a power.
bool canMerge(const Expr& a, const Expr& b) {
  const auto keepsConstants = [](const Expr& x, const Expr& y) {
    return same(x, y) || (!isClosed(x) && !isClosed(y));
  };
  return weightOf(a) > 0 && areAlike(a, b) && !isClosed(a) && !isClosed(b) &&
         (a->op != Op::Call || std::ranges::equal(a->operands, b->operands, keepsConstants));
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
    if (!canMerge(a, b) || free.contains(a) || free.contains(b)) return apart;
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

/// Merges two arms statement by statement. Each pair of values goes into a local of its own, and so
/// does each pair of operands, which is chosen between just once.
class Zipper {
 public:
  Zipper(const Expr& test, int& locals) : locals_(locals), test_(saved(test)) {}

  /// False if the two do not match.
  bool add(const Stmt& first, const Stmt& second) {
    const auto isPlain = [](const Stmt& stmt) {
      return stmt.kind == Stmt::Kind::Assign && !stmt.fold;
    };
    if (!isPlain(first) || !isPlain(second) || first.target->type != second.target->type)
      return false;
    const Expr& a = first.target;
    const Expr& b = second.target;
    const bool areLocals = a->op == Op::Variable && b->op == Op::Variable;
    if (!areLocals && (!same(a, b) || anyOf(a, readsData))) return false;
    const Expr value =
        saved(merged(substitute(first.value, inFirst_), substitute(second.value, inSecond_)));
    if (areLocals) inFirst_[a->name] = inSecond_[b->name] = value;
    if (!areLocals) chosen_.clear();
    if (same(a, b)) {
      code_.push_back(assign(a, value));
    } else {
      code_.push_back(assign(a, ir::select(test_, value, a)));
      code_.push_back(assign(b, ir::select(test_, b, value)));
    }
    return true;
  }

  Expr saved(const Expr& value) {
    const Expr local = ir::variable("like#" + std::to_string(locals_++), value->type);
    code_.push_back(declare(local, value));
    return local;
  }

  std::optional<Block> code() const { return saving_ > 0 ? std::optional(code_) : std::nullopt; }

 private:
  Expr merged(const Expr& a, const Expr& b) {
    if (same(a, b)) return a;
    if (canMerge(a, b)) {
      saving_ += weightOf(a);
      size_t next = 0;
      return mapOperands(a, [&](const Expr& own) { return merged(own, b->operands[next++]); });
    }
    const Expr choice = ir::select(test_, a, b);
    if (!chosen_.contains(choice)) {
      saving_ -= kChoice;
      chosen_[choice] = saved(choice);
    }
    return chosen_.at(choice);
  }

  Block code_;
  int& locals_;
  Expr test_;
  std::map<std::string, Expr> inFirst_;  ///< What each arm's locals hold by now.
  std::map<std::string, Expr> inSecond_;
  std::map<Expr, Expr, ir::ExprLess> chosen_;
  int saving_ = 0;
};

bool isRead(const Expr& element, const Block& code) {
  return hasStatement(code,
                      [&](const Stmt& stmt) { return stmt.value && hasPart(stmt.value, element); });
}

}  // namespace

std::optional<Block> asOneArm(const Stmt& branch, int& locals) {
  // Single values are left to the vectoriser, which knows what is computed anyway.
  if (branch.body.size() < 2 || branch.body.size() != branch.otherwise.size() ||
      branch.value->type != Scalar::Int)
    return std::nullopt;
  Zipper zipper(branch.value, locals);
  // What both arms read is as certain as before, though now under choices.
  for (const Expr& part : certainIn({branch})) {
    if (part->op == Op::Element && isRead(part, branch.body)) zipper.saved(part);
  }
  for (size_t i = 0; i < branch.body.size(); ++i) {
    if (!zipper.add(branch.body[i], branch.otherwise[i])) return std::nullopt;
  }
  return zipper.code();
}

Expr withLikeArmsMerged(const Expr& condition, const Expr& whenTrue, const Expr& whenFalse,
                        const ExprSet& free) {
  if (same(whenTrue, whenFalse)) return nullptr;
  const Merger::Result result = Merger{condition, free}.run(whenTrue, whenFalse);
  return result.saving > 0 ? result.value : nullptr;
}

}  // namespace tunectl::codegen
