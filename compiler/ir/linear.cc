#include "compiler/ir/linear.h"

#include <algorithm>

namespace tunectl::ir {
namespace {

Linear scaled(const Linear& linear, int64_t factor) {
  Linear result;
  result.add(linear, factor);
  return result;
}

Expr simplifyOperands(const Expr& expr) {
  const Expr node = mapOperands(expr, simplify);
  const auto& operands = node->operands;
  // One that stays keeps its `value`, which marks a choice between roundings.
  if (node->op == Op::Select)
    return operands[0]->op != Op::Integer ? node : select(operands[0], operands[1], operands[2]);
  if (node->type != Scalar::Index) return node;
  if (isComparison(node->op)) {
    const Linear gap = linearize(binary(Op::Subtract, operands[0], operands[1]));
    if (gap.terms.empty()) return binary(node->op, integer(gap.constant), integer(0));
  }
  if (node->op == Op::Not) return unary(Op::Not, operands[0]);
  const bool isBinary = operands.size() == 2 && node->op != Op::Element && node->op != Op::Call;
  return isBinary ? binary(node->op, operands[0], operands[1]) : node;
}

}  // namespace

void Linear::add(const Linear& other, int64_t factor) {
  constant += other.constant * factor;
  for (const auto& [term, multiple] : other.terms) {
    if ((terms[term] += multiple * factor) == 0) terms.erase(term);
  }
}

int64_t Linear::coefficient(const std::string& variable) const {
  const auto found = terms.find(ir::variable(variable));
  return found == terms.end() ? 0 : found->second;
}

bool Linear::hides(const std::string& variable) const {
  return std::ranges::any_of(terms, [&](const auto& term) {
    return term.first->op != Op::Variable && mentions(term.first, variable);
  });
}

Expr Linear::toExpr() const {
  Expr sum;
  const auto append = [&](const Expr& magnitude, bool negative) {
    if (sum) {
      sum = binary(negative ? Op::Subtract : Op::Add, sum, magnitude);
    } else {
      sum = negative ? unary(Op::Negate, magnitude) : magnitude;
    }
  };
  for (const bool negative : {false, true}) {
    for (const auto& [term, multiple] : terms) {
      if ((multiple < 0) != negative) continue;
      append(binary(Op::Multiply, integer(std::abs(multiple)), term), negative);
    }
  }
  if (!sum) return integer(constant);
  if (constant != 0) append(integer(std::abs(constant)), constant < 0);
  return sum;
}

Linear linearize(const Expr& expr) {
  const auto& operands = expr->operands;
  switch (expr->op) {
    case Op::Integer: return {{}, expr->value};
    case Op::Within: return linearize(operands[0]);
    case Op::Negate: return scaled(linearize(operands[0]), -1);
    case Op::Add:
    case Op::Subtract: {
      Linear sum = linearize(operands[0]);
      sum.add(linearize(operands[1]), expr->op == Op::Add ? 1 : -1);
      return sum;
    }
    case Op::Multiply: {
      const Linear left = linearize(operands[0]);
      const Linear right = linearize(operands[1]);
      if (left.terms.empty()) return scaled(right, left.constant);
      if (right.terms.empty()) return scaled(left, right.constant);
      return {{{binary(Op::Multiply, left.toExpr(), right.toExpr()), 1}}, 0};
    }
    default: break;
  }
  const Expr term = simplifyOperands(expr);
  // Folding may have left one operand, which can be a sum.
  return term->op == expr->op ? Linear{{{term, 1}}, 0} : linearize(term);
}

Expr simplify(const Expr& expr) {
  return expr->type == Scalar::Index ? linearize(expr).toExpr() : simplifyOperands(expr);
}

}  // namespace tunectl::ir
