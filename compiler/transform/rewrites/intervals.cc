#include "compiler/transform/rewrites/intervals.h"

#include <bit>
#include <span>

namespace tunectl::transform {
namespace {

using ir::Expr, ir::Op;
using Operands = std::map<Expr, Interval, ir::ExprLess>;

/// Each doubles the work.
constexpr size_t kMostRepeated = 4;

Interval overCorners(const Interval& a, const Interval& b, auto operation) {
  const auto [low, high] = std::minmax({operation(a.low, b.low), operation(a.low, b.high),
                                        operation(a.high, b.low), operation(a.high, b.high)});
  return {low, high};
}

bool isPolynomial(const Expr& expr) { return expr->op >= Op::Add && expr->op <= Op::Multiply; }

int degreeIn(const Expr& expr, const Expr& operand) {
  if (!isPolynomial(expr)) return ir::same(expr, operand) ? 1 : 0;
  const int left = degreeIn(expr->operands[0], operand);
  const int right = degreeIn(expr->operands[1], operand);
  return expr->op == Op::Multiply ? left + right : std::max(left, right);
}

void countOperands(const Expr& expr, std::map<Expr, int, ir::ExprLess>& counts) {
  if (!isPolynomial(expr)) return void(++counts[expr]);
  for (const Expr& operand : expr->operands) countOperands(operand, counts);
}

Interval termByTerm(const Expr& expr, const Operands& operands) {
  if (!isPolynomial(expr)) return operands.at(expr);
  return combined(expr->op, termByTerm(expr->operands[0], operands),
                  termByTerm(expr->operands[1], operands))
      .value();
}

/// What is linear in an operand has its extremes where that has.
Interval overEnds(const Expr& expr, Operands operands, std::span<const Expr> linear) {
  if (linear.empty()) return termByTerm(expr, operands);
  const auto [low, high] = operands.at(linear[0]);
  const auto at = [&](int64_t end) {
    operands[linear[0]] = {end, end};
    return overEnds(expr, operands, linear.subspan(1));
  };
  return at(low).with(at(high));
}

}  // namespace

Interval intervalOf(ir::Scalar type) {
  if (type == ir::Scalar::Char) return {INT8_MIN, UINT8_MAX};
  if (type == ir::Scalar::Bool) return {0, 1};
  const int64_t count = int64_t{1} << (8 * std::min(sizeOf(type), 4));
  return isUnsigned(type) ? Interval{0, count - 1} : Interval{-count / 2, count / 2 - 1};
}

std::optional<Interval> combined(Op op, const Interval& a, const Interval& b) {
  const bool isCount = b.low == b.high && b.low >= 0 && b.low < 16;
  const bool areNatural = a.low >= 0 && b.low >= 0;
  if (op == Op::Add) return overCorners(a, b, std::plus());
  if (op == Op::Subtract) return overCorners(a, b, std::minus());
  if (op == Op::Multiply) return overCorners(a, b, std::multiplies());
  if (op == Op::Divide && b.low > 0) return overCorners(a, b, std::divides());
  if (op == Op::Remainder && areNatural && b.low > 0) return {{0, b.high - 1}};
  if (op == Op::ShiftRight && isCount) return {{a.low >> b.low, a.high >> b.low}};
  if (op == Op::ShiftLeft && isCount && areNatural) return {{a.low << b.low, a.high << b.low}};
  if (op == Op::BitAnd && (a.low >= 0 || b.low >= 0)) return {{0, (b.low >= 0 ? b : a).high}};
  if ((op != Op::BitOr && op != Op::BitXor) || !areNatural) return std::nullopt;
  return {{0, (int64_t{1} << std::bit_width<uint64_t>(std::max(a.high, b.high))) - 1}};
}

Interval where(const Interval& values, Op op, int64_t limit, bool holds) {
  if (op == Op::Equal || op == Op::NotEqual) return values;
  const bool isBelow = (op == Op::Less || op == Op::LessEqual) == holds;
  const int64_t gap = (op == Op::Less || op == Op::Greater) == holds ? 1 : 0;
  return isBelow ? Interval{values.low, std::clamp(limit - gap, values.low, values.high)}
                 : Interval{std::clamp(limit + gap, values.low, values.high), values.high};
}

Interval intervalOfPolynomial(const Expr& expr,
                              const std::function<Interval(const Expr&)>& ofOperand) {
  std::map<Expr, int, ir::ExprLess> counts;
  countOperands(expr, counts);
  Operands operands;
  std::vector<Expr> linear;
  for (const auto& [operand, count] : counts) {
    const auto [low, high] = operands[operand] = ofOperand(operand);
    if (count > 1 && low < high && linear.size() < kMostRepeated && degreeIn(expr, operand) == 1)
      linear.push_back(operand);
  }
  return overEnds(expr, operands, linear);
}

}  // namespace tunectl::transform
