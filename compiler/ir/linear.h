#pragma once

#include <map>

#include "compiler/ir/stmt.h"

namespace tunectl::ir {

/// An Index expression as a constant plus multiples of terms, which are variables or opaque.
struct Linear {
  std::map<Expr, int64_t, ExprLess> terms;
  int64_t constant = 0;

  void add(const Linear& other, int64_t factor = 1);
  int64_t coefficient(const std::string& variable) const;
  /// Whether the variable occurs inside an opaque term.
  bool hides(const std::string& variable) const;
  Expr toExpr() const;
};

Linear linearize(const Expr& expr);

/// Drops assumptions and puts every Index sum in one form, so that equal sums compare equal.
Expr simplify(const Expr& expr);

/// With these values in place of variables, and simplified.
inline Expr restated(const Expr& expr, const std::map<std::string, Expr>& values) {
  return simplify(substitute(expr, values));
}
inline Block restated(const Block& code, const std::map<std::string, Expr>& values) {
  return mapExpressions(code, [&](const Expr& expr) { return restated(expr, values); });
}

}  // namespace tunectl::ir
