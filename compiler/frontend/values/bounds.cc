#include "compiler/frontend/values/bounds.h"

namespace tunectl::frontend {
namespace {

/// `i != n` is `i < n` wherever the iterator starts a whole number of steps short of n.
std::optional<Polynomial> slackOfInequality(const Expr& test, const Expr& iterator,
                                            const Expr& start, int64_t step,
                                            std::vector<Expr>& assumptions) {
  const Polynomial difference(minus(test->operands[0], test->operands[1]));
  const auto [factor, rest] = difference.dividedBy(Polynomial(iterator));
  const int64_t change = factor.constant().value_or(0) * step;
  if (change == 0) return std::nullopt;
  const auto steps = (rest + factor * Polynomial(start)).over(-change);
  if (!steps || !isAffine(steps->toExpr())) return std::nullopt;
  assumptions.push_back(ir::within(steps->toExpr(), integer(0), integer(INT64_MAX)));
  return difference * (change < 0 ? 1 : -1) - 1;
}

}  // namespace

std::vector<Expr> conjunctsOf(const Expr& condition) {
  if (condition->op != Op::And) return {condition};
  std::vector<Expr> conjuncts = conjunctsOf(condition->operands[0]);
  llvm::append_range(conjuncts, conjunctsOf(condition->operands[1]));
  return conjuncts;
}

std::optional<Polynomial> slackOf(const Expr& comparison) {
  if (comparison->op == Op::Not) {
    const auto inner = slackOf(comparison->operands[0]);
    return inner ? std::optional(Polynomial(-1) - *inner) : std::nullopt;
  }
  if (!ir::isComparison(comparison->op) || comparison->type != Scalar::Index) return std::nullopt;
  const Polynomial difference(minus(comparison->operands[0], comparison->operands[1]));
  switch (comparison->op) {
    case Op::Less: return Polynomial(-1) - difference;
    case Op::LessEqual: return difference * -1;
    case Op::Greater: return difference - 1;
    case Op::GreaterEqual: return difference;
    default: return std::nullopt;
  }
}

std::optional<Polynomial> farBoundOf(const Control& loop) {
  const auto slack = slackOf(loop.condition);
  if (!slack) return std::nullopt;
  const auto [factor, rest] = slack->dividedBy(Polynomial::variable(loop.name));
  const int64_t sign = factor.constant().value_or(0);
  return std::abs(sign) == 1 ? std::optional(rest * -sign) : std::nullopt;
}

std::optional<Bounds> boundsOf(const Expr& condition, const Expr& iterator, const Expr& start,
                               int64_t step, Symbols& symbols) {
  Bounds bounds{integer(1), nullptr};
  Expr gate = integer(1);
  for (const Expr& test : conjunctsOf(condition)) {
    if (!ir::mentions(test, iterator->name)) {
      if (!isAffine(test)) return std::nullopt;
      gate = logicalAnd(gate, test);
      bounds.condition = logicalAnd(bounds.condition, test);
      continue;
    }
    const Expr& comparison = test->op == Op::Not ? test->operands[0] : test;
    if (!ir::isComparison(comparison->op)) return std::nullopt;
    std::vector<Expr> assumptions =
        assumptionsOf(minus(comparison->operands[0], comparison->operands[1]));
    const auto slack = comparison->op == (test->op == Op::Not ? Op::Equal : Op::NotEqual)
                           ? slackOfInequality(comparison, iterator, start, step, assumptions)
                           : slackOf(test);
    if (!slack) return std::nullopt;
    const auto [factor, rest] = slack->dividedBy(Polynomial(iterator));
    const Expr limit = rest.toExpr();
    if (factor.isZero() || ir::mentions(limit, iterator->name) || !isAffine(limit))
      return std::nullopt;

    const Expr fall = (factor * -step).toExpr();
    const Expr initial = (rest + factor * Polynomial(start)).toExpr();
    const Expr trips =
        Polynomial(plus(ir::binary(Op::FloorDivide, initial, fall), integer(1))).toExpr();
    Expr bound;
    if (fall->op != Op::Integer) {
      const bool isCounter = ir::isConstant(start, 0) && step == 1;
      if (!isCounter || !isInvariant(trips) || factor.terms().begin()->second > 0)
        return std::nullopt;
      symbols.require(ir::binary(Op::Greater, fall, integer(0)), "a loop's step is not positive");
      bound = lessThan(iterator, assuming(trips, assumptions));
    } else if (fall->value <= 0) {
      return std::nullopt;
    } else {
      const Expr scaled = times(integer(std::abs(*factor.constant())), iterator);
      bound = step > 0 ? lessThan(scaled, assuming((rest + 1).toExpr(), assumptions))
                       : atLeast(scaled, assuming((rest * -1).toExpr(), assumptions));
    }
    bounds.condition = logicalAnd(bounds.condition, bound);
    bounds.trips = bounds.trips ? minOf(bounds.trips, trips) : trips;
  }
  if (!bounds.trips || !isAffine(bounds.condition)) return std::nullopt;
  bounds.trips = ir::select(gate, bounds.trips, integer(0));
  return bounds;
}

}  // namespace tunectl::frontend
