#include "compiler/frontend/polynomial.h"

#include <algorithm>

#include "compiler/frontend/refusal.h"

namespace tunectl::frontend {
namespace {

using ir::Expr;
using ir::Op;

constexpr size_t kMostTerms = 256;

[[noreturn]] void refuseSize() { refuse({}, "a bound or subscript here is too large to analyse"); }

bool isRingOperation(const Expr& expr) {
  return expr->op == Op::Add || expr->op == Op::Subtract || expr->op == Op::Multiply ||
         expr->op == Op::Negate;
}

void gatherAssumptions(const Expr& expr, std::vector<Expr>& found) {
  if (expr->op == Op::Within) {
    const Expr bare =
        ir::within(Polynomial(expr->operands[0]).toExpr(), expr->operands[1], expr->operands[2]);
    if (std::ranges::none_of(found, [&](const Expr& known) { return ir::same(known, bare); })) {
      found.push_back(bare);
    }
    gatherAssumptions(expr->operands[0], found);
  } else if (isRingOperation(expr)) {
    for (const Expr& operand : expr->operands) gatherAssumptions(operand, found);
  }
}

}  // namespace

bool Polynomial::Order::operator()(const Monomial& a, const Monomial& b) const {
  if (a.size() != b.size()) return a.size() > b.size();
  return std::ranges::lexicographical_compare(a, b, ir::ExprLess());
}

Polynomial::Polynomial(int64_t constant) { add({}, constant); }

Polynomial::Polynomial(Monomial monomial, int64_t coefficient) { add(monomial, coefficient); }

Polynomial::Polynomial(const Expr& expr) {
  const auto operand = [&](int i) { return Polynomial(expr->operands[i]); };
  switch (expr->op) {
    case Op::Integer: add({}, expr->value); break;
    case Op::Within: *this = operand(0); break;
    case Op::Negate: *this = operand(0) * -1; break;
    case Op::Add: *this = operand(0) + operand(1); break;
    case Op::Subtract: *this = operand(0) - operand(1); break;
    case Op::Multiply: *this = operand(0) * operand(1); break;
    default: add({expr}, 1);
  }
}

void Polynomial::add(const Monomial& monomial, int64_t coefficient) {
  int64_t& sum = terms_[monomial];
  if (__builtin_add_overflow(sum, coefficient, &sum) || sum == INT64_MIN) refuseSize();
  if (sum == 0) terms_.erase(monomial);
  if (terms_.size() > kMostTerms) refuseSize();
}

Polynomial operator+(Polynomial a, const Polynomial& b) {
  for (const auto& [monomial, coefficient] : b.terms_) a.add(monomial, coefficient);
  return a;
}

Polynomial operator*(const Polynomial& a, const Polynomial& b) {
  Polynomial product;
  for (const auto& [left, leftCoefficient] : a.terms_) {
    for (const auto& [right, rightCoefficient] : b.terms_) {
      Polynomial::Monomial monomial;
      std::ranges::merge(left, right, std::back_inserter(monomial), ir::ExprLess());
      int64_t coefficient = 0;
      if (__builtin_mul_overflow(leftCoefficient, rightCoefficient, &coefficient)) refuseSize();
      product.add(monomial, coefficient);
    }
  }
  return product;
}

int Polynomial::degree() const {
  return isZero() ? 0 : static_cast<int>(terms_.begin()->first.size());
}

std::optional<int64_t> Polynomial::constant() const {
  return degree() == 0 ? std::optional(coefficientOf({})) : std::nullopt;
}

int64_t Polynomial::coefficientOf(const Monomial& monomial) const {
  const auto found = terms_.find(monomial);
  return found == terms_.end() ? 0 : found->second;
}

Expr Polynomial::toExpr() const {
  Expr sum = ir::integer(0);
  for (const bool positive : {true, false}) {
    for (const auto& [monomial, coefficient] : terms_) {
      if ((coefficient > 0) != positive) continue;
      Expr product = ir::integer(1);
      for (const Expr& atom : monomial) product = times(product, atom);
      product = times(ir::integer(std::abs(coefficient)), product);
      if (positive) {
        sum = plus(sum, product);
      } else {
        sum = ir::isConstant(sum, 0) ? ir::unary(Op::Negate, product) : minus(sum, product);
      }
    }
  }
  return sum;
}

std::pair<Polynomial, Polynomial> Polynomial::dividedBy(const Polynomial& divisor) const {
  if (divisor.isZero()) return {0, *this};
  const auto& [leading, scale] = *divisor.terms_.begin();
  Polynomial quotient;
  Polynomial remainder;
  for (Polynomial rest = *this; !rest.isZero();) {
    const auto [monomial, coefficient] = *rest.terms_.begin();
    if (coefficient % scale != 0 || !std::ranges::includes(monomial, leading, ir::ExprLess())) {
      remainder.add(monomial, coefficient);
      rest.terms_.erase(monomial);
      continue;
    }
    Monomial factor;
    std::ranges::set_difference(monomial, leading, std::back_inserter(factor), ir::ExprLess());
    quotient.add(factor, coefficient / scale);
    rest = rest - Polynomial(factor, coefficient / scale) * divisor;
  }
  return {quotient, remainder};
}

std::optional<Polynomial> Polynomial::over(const Polynomial& divisor) const {
  auto [quotient, remainder] = dividedBy(divisor);
  return remainder.isZero() && !divisor.isZero() ? std::optional(quotient) : std::nullopt;
}

std::vector<Expr> assumptionsOf(const Expr& expr) {
  std::vector<Expr> found;
  gatherAssumptions(expr, found);
  return found;
}

Expr assuming(Expr expr, const std::vector<Expr>& assumptions) {
  for (const Expr& assumption : assumptions) {
    const auto& operands = assumption->operands;
    expr = Polynomial(operands[0]) == Polynomial(expr)
               ? ir::within(expr, operands[1], operands[2])
               : plus(expr, times(ir::integer(0), assumption));
  }
  return expr;
}

Expr normalized(const Expr& expr) {
  return assuming(Polynomial(expr).toExpr(), assumptionsOf(expr));
}

}  // namespace tunectl::frontend
