#pragma once

#include <algorithm>
#include <concepts>
#include <map>
#include <optional>
#include <vector>

#include "compiler/ir/expr.h"

namespace tunectl::ir {

/// A sum of products of atoms, which are Index expressions of any other kind.
///
/// `Ring` has the coefficients' type `Number`, their `sum` and `product`, and `admit`, which is
/// told the number of terms whenever that grows. Each may throw where its limits are passed.
template <typename Ring>
class Polynomial {
 public:
  using Number = typename Ring::Number;
  using Monomial = std::vector<Expr>;  ///< Sorted atoms.
  /// Highest degree first.
  struct Order {
    bool operator()(const Monomial& a, const Monomial& b) const {
      if (a.size() != b.size()) return a.size() > b.size();
      return std::ranges::lexicographical_compare(a, b, ExprLess());
    }
  };
  using Terms = std::map<Monomial, Number, Order>;

  Polynomial(const Number& constant = 0) { add({}, constant); }
  Polynomial(const Monomial& monomial, const Number& coefficient) { add(monomial, coefficient); }
  static Polynomial variable(const std::string& name) { return {{ir::variable(name)}, 1}; }

  /// Multiplies an Index expression out, and drops the assumptions on its sums and products.
  explicit Polynomial(const Expr& expr)
    requires std::integral<Number>
  {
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

  Expr toExpr() const
    requires std::integral<Number>
  {
    Expr sum = integer(0);
    for (const bool positive : {true, false}) {
      for (const auto& [monomial, coefficient] : terms_) {
        if ((coefficient > 0) != positive) continue;
        Expr product = integer(1);
        for (const Expr& atom : monomial) product = times(product, atom);
        product = times(integer(std::abs(coefficient)), product);
        if (positive) {
          sum = plus(sum, product);
        } else {
          sum = isConstant(sum, 0) ? unary(Op::Negate, product) : minus(sum, product);
        }
      }
    }
    return sum;
  }

  const Terms& terms() const { return terms_; }
  bool isZero() const { return terms_.empty(); }
  int degree() const { return isZero() ? 0 : static_cast<int>(terms_.begin()->first.size()); }
  Number coefficientOf(const Monomial& monomial) const {
    return terms_.contains(monomial) ? terms_.at(monomial) : 0;
  }
  std::optional<Number> constant() const {
    return degree() == 0 ? std::optional(coefficientOf({})) : std::nullopt;
  }

  Polynomial& operator+=(const Polynomial& other) {
    for (const auto& [monomial, coefficient] : other.terms_) add(monomial, coefficient);
    return *this;
  }
  friend Polynomial operator+(Polynomial a, const Polynomial& b) { return a += b; }
  friend Polynomial operator-(Polynomial a, const Polynomial& b) { return a += b * -1; }
  friend Polynomial operator*(const Polynomial& a, const Number& b) { return a * Polynomial(b); }
  friend Polynomial operator*(const Polynomial& a, const Polynomial& b) {
    Polynomial product;
    for (const auto& [left, leftCoefficient] : a.terms_) {
      for (const auto& [right, rightCoefficient] : b.terms_) {
        Monomial monomial;
        std::ranges::merge(left, right, std::back_inserter(monomial), ExprLess());
        product.add(monomial, Ring::product(leftCoefficient, rightCoefficient));
      }
    }
    return product;
  }
  friend bool operator==(const Polynomial& a, const Polynomial& b) { return (a - b).isZero(); }

  /// Quotient and remainder, by the divisor's leading term.
  std::pair<Polynomial, Polynomial> dividedBy(const Polynomial& divisor) const
    requires std::integral<Number>
  {
    if (divisor.isZero()) return {0, *this};
    const auto& [leading, scale] = *divisor.terms_.begin();
    Polynomial quotient;
    Polynomial remainder;
    for (Polynomial rest = *this; !rest.isZero();) {
      const auto [monomial, coefficient] = *rest.terms_.begin();
      if (coefficient % scale != 0 || !std::ranges::includes(monomial, leading, ExprLess())) {
        remainder.add(monomial, coefficient);
        rest.terms_.erase(monomial);
        continue;
      }
      Monomial factor;
      std::ranges::set_difference(monomial, leading, std::back_inserter(factor), ExprLess());
      quotient.add(factor, coefficient / scale);
      rest = rest - Polynomial(factor, coefficient / scale) * divisor;
    }
    return {quotient, remainder};
  }

  /// The quotient, if nothing remains.
  std::optional<Polynomial> over(const Polynomial& divisor) const {
    auto [quotient, remainder] = dividedBy(divisor);
    return remainder.isZero() && !divisor.isZero() ? std::optional(quotient) : std::nullopt;
  }

 private:
  void add(const Monomial& monomial, const Number& coefficient) {
    Number& sum = terms_[monomial];
    sum = Ring::sum(sum, coefficient);
    if (sum == 0) terms_.erase(monomial);
    Ring::admit(terms_.size());
  }

  Terms terms_;
};

}  // namespace tunectl::ir
