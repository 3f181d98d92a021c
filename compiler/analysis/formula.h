#pragma once

// Counts as exact polynomials in the sizes.

#include <gmpxx.h>

#include "compiler/ir/polynomial.h"
#include "compiler/model/plan.h"

namespace tunectl::analysis {

using ir::Expr, ir::Op, ir::Sizes, ir::Stmt;
using model::Access, model::ExprSet, model::Plan, model::Schedule, model::Scop, model::Statement;

using Rational = mpq_class;

struct Rationals {
  using Number = Rational;
  static Rational sum(const Rational& a, const Rational& b) { return a + b; }
  static Rational product(const Rational& a, const Rational& b) { return a * b; }
  static void admit(size_t /*terms*/) {}
};
/// Its atoms are variables.
using Polynomial = ir::Polynomial<Rationals>;

Polynomial substitute(const Polynomial& formula, const std::string& name, const Polynomial& value);
/// Over the integers from `first` to `last`, where `last >= first - 1`.
Polynomial sumOver(const Polynomial& formula, const std::string& name, const Polynomial& first,
                   const Polynomial& last);
/// The terms of the highest degree.
Polynomial leadingPart(const Polynomial& formula);
double valueAt(const Polynomial& formula, const Sizes& values);

/// Such as `2*m*n^2/3 - n`. A coefficient that is no simple fraction is rounded.
std::string textOf(const Polynomial& formula);
/// The same, in parentheses if it is a sum.
std::string factorOf(const Polynomial& formula);

/// The simple fraction that a computed number stands for, if there is one; else the number itself.
Rational recognise(double number);

}  // namespace tunectl::analysis
