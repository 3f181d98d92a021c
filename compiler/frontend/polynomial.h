#pragma once

#include <map>
#include <optional>
#include <vector>

#include "compiler/ir/expr.h"

namespace tunectl::frontend {

/// An Index expression with its sums and products multiplied out. Any other operation is an atom.
/// Assumptions on the sums themselves are dropped: see `assumptionsOf`.
class Polynomial {
 public:
  using Monomial = std::vector<ir::Expr>;  ///< Sorted atoms.
  /// Highest degree first.
  struct Order {
    bool operator()(const Monomial& a, const Monomial& b) const;
  };
  using Terms = std::map<Monomial, int64_t, Order>;

  Polynomial(int64_t constant = 0);
  Polynomial(Monomial monomial, int64_t coefficient);
  /// Throws Refusal where a coefficient overflows or the terms become too many.
  explicit Polynomial(const ir::Expr& expr);

  const Terms& terms() const { return terms_; }
  bool isZero() const { return terms_.empty(); }
  int degree() const;
  std::optional<int64_t> constant() const;
  int64_t coefficientOf(const Monomial& monomial) const;
  ir::Expr toExpr() const;

  /// Quotient and remainder, by the divisor's leading term.
  std::pair<Polynomial, Polynomial> dividedBy(const Polynomial& divisor) const;
  /// The quotient, if nothing remains.
  std::optional<Polynomial> over(const Polynomial& divisor) const;

  friend Polynomial operator+(Polynomial a, const Polynomial& b);
  friend Polynomial operator-(const Polynomial& a, const Polynomial& b) { return a + b * -1; }
  friend Polynomial operator*(const Polynomial& a, const Polynomial& b);
  friend bool operator==(const Polynomial& a, const Polynomial& b) { return (a - b).isZero(); }

 private:
  void add(const Monomial& monomial, int64_t coefficient);

  Terms terms_;
};

/// The Within nodes that a Polynomial of the expression drops.
std::vector<ir::Expr> assumptionsOf(const ir::Expr& expr);
/// An expression of the same value that also carries the assumptions.
ir::Expr assuming(ir::Expr expr, const std::vector<ir::Expr>& assumptions);
/// Multiplied out, with its assumptions kept.
ir::Expr normalized(const ir::Expr& expr);

inline ir::Expr plus(const ir::Expr& a, const ir::Expr& b) { return ir::binary(ir::Op::Add, a, b); }
inline ir::Expr minus(const ir::Expr& a, const ir::Expr& b) {
  return ir::binary(ir::Op::Subtract, a, b);
}
inline ir::Expr times(const ir::Expr& a, const ir::Expr& b) {
  return ir::binary(ir::Op::Multiply, a, b);
}

}  // namespace tunectl::frontend
