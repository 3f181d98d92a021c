#include "compiler/codegen/loops/leftovers.h"

#include "compiler/codegen/vectors/rounding.h"
#include "compiler/ir/linear.h"

namespace tunectl::codegen {
namespace {

using ir::Expr;
using ir::Op;

ir::Block withArm(const ir::Block& code, int arm) {
  const auto choose = [&](const Expr& node) {
    return isUsualChoice(node) ? node->operands[arm] : node;
  };
  return ir::mapExpressions(code, [&](const Expr& expr) { return ir::rewrite(expr, choose); });
}

}  // namespace

void Leftovers::add(const ir::Block& code, const Spans& tile) {
  std::set<Expr, ir::ExprLess> seen;
  ir::visitExpressions(code, [&](const Expr& node) {
    if (!isUsualChoice(node)) return;
    const Expr& condition = node->operands[0];
    conditions_.insert(condition);
    isPrefix_ = isPrefix_ && condition->op == Op::Less;
    if (!isPrefix_ || !seen.insert(condition).second) return;

    // At least zero where the condition holds in the whole tile.
    ir::Linear slack = ir::linearize(condition->operands[1]);
    slack.add(ir::linearize(condition->operands[0]), -1);
    slack.constant -= 1;
    for (const auto& [point, span] : tile) {
      const int64_t factor = slack.coefficient(point);
      isPrefix_ = isPrefix_ && !slack.hides(point);
      variesInTile_ = variesInTile_ || factor != 0;
      slack.terms.erase(ir::variable(point));
      slack.constant += factor * (factor > 0 ? span.first : span.second);
    }
    const int64_t slope = slack.coefficient(counter_);
    isPrefix_ = isPrefix_ && slope <= 0 && !slack.hides(counter_);
    slack.terms.erase(ir::variable(counter_));
    const Expr room = slack.toExpr();
    if (slope < 0) {
      lastUsual_ =
          ir::binary(Op::Min, lastUsual_, ir::binary(Op::FloorDivide, room, ir::integer(-slope)));
    } else {
      hasUsual_ =
          ir::binary(Op::And, hasUsual_, ir::binary(Op::GreaterEqual, room, ir::integer(0)));
    }
  });
}

Expr Leftovers::lastUsual(const Expr& first) const {
  const Expr none = ir::binary(Op::Subtract, first, ir::integer(1));
  return ir::select(hasUsual_, ir::binary(Op::Max, lastUsual_, none), none);
}

ir::Block Leftovers::inUsual(const ir::Block& code) const { return withArm(code, 1); }

ir::Block Leftovers::inRest(const ir::Block& code) const {
  return conditions_.size() == 1 && !variesInTile_ ? withArm(code, 2) : code;
}

}  // namespace tunectl::codegen
