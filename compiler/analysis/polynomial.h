#pragma once

#include <gmpxx.h>

#include <cstdint>
#include <map>
#include <string>

#include "compiler/ir/kernel.h"

namespace tunectl::analysis {

using Rational = mpq_class;

/// In named variables, with exact coefficients.
class Polynomial {
 public:
  Polynomial() = default;
  explicit Polynomial(const Rational& constant);
  static Polynomial variable(const std::string& name);

  Polynomial& operator+=(const Polynomial& other);
  friend Polynomial operator+(Polynomial a, const Polynomial& b) { return a += b; }
  friend Polynomial operator-(Polynomial a, const Polynomial& b) { return a += b * -1; }
  Polynomial operator*(const Polynomial& other) const;
  Polynomial operator*(const Rational& factor) const { return *this * Polynomial(factor); }
  bool operator==(const Polynomial&) const = default;

  Polynomial substitute(const std::string& name, const Polynomial& value) const;
  /// Over the integers from `first` to `last`, where `last >= first - 1`.
  Polynomial sum(const std::string& name, const Polynomial& first, const Polynomial& last) const;

  bool isZero() const { return terms_.empty(); }
  int degree() const;
  /// The terms of the highest degree.
  Polynomial leading() const;
  double at(const ir::Sizes& values) const;

  /// Such as `2*m*n^2/3 - n`. A coefficient that is no simple fraction is rounded.
  std::string toString() const;
  /// The same, in parentheses if it is a sum.
  std::string toFactor() const;

 private:
  using Monomial = std::map<std::string, int>;

  void add(const Monomial& monomial, const Rational& coefficient);
  /// The polynomial with `power(k)` in place of each k-th power of a variable.
  template <typename Power>
  Polynomial replacePowers(const std::string& name, const Power& power) const;

  std::map<Monomial, Rational> terms_;
};

/// The simple fraction that a computed number stands for, if there is one; else the number itself.
Rational recognise(double number);

}  // namespace tunectl::analysis
