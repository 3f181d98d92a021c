#include "compiler/analysis/formula.h"

#include <fmt/format.h>

#include <cmath>
#include <vector>

namespace tunectl::analysis {
namespace {

constexpr int kLargestSimpleDenominator = 1000;

using Powers = std::map<std::string, int>;

/// 0^k + 1^k + ... + n^k, from the telescoping sum of (x + 1)^(k + 1) - x^(k + 1).
const Polynomial& powerSum(int k) {
  thread_local std::map<int, Polynomial> known;
  if (const auto found = known.find(k); found != known.end()) return found->second;
  Polynomial sum(1);
  for (int i = 0; i <= k; ++i) sum = sum * (Polynomial::variable("n") + Polynomial(1));
  Rational binomial = 1;
  for (int j = 0; j < k; ++j) {
    sum = sum - powerSum(j) * binomial;
    binomial = binomial * (k + 1 - j) / (j + 1);
  }
  return known[k] = sum * Rational(1, k + 1);
}

std::string termText(const Powers& monomial, const Rational& size) {
  const bool isSimple = size.get_den() <= kLargestSimpleDenominator;
  std::vector<std::string> factors;
  if (!isSimple) {
    factors.push_back(fmt::format("{:.4g}", size.get_d()));
  } else if (size.get_num() != 1 || monomial.empty()) {
    factors.push_back(size.get_num().get_str());
  }
  for (const auto& [name, power] : monomial)
    factors.push_back(power == 1 ? name : fmt::format("{}^{}", name, power));
  return fmt::format("{}{}", fmt::join(factors, "*"),
                     isSimple && size.get_den() != 1 ? "/" + size.get_den().get_str() : "");
}

/// The formula with `power(k)` in place of each k-th power of a variable.
Polynomial replacePowers(const Polynomial& formula, const std::string& name,
                         const std::function<Polynomial(int)>& power) {
  std::map<int, Polynomial> byPower;
  for (const auto& [monomial, coefficient] : formula.terms()) {
    Polynomial::Monomial rest = monomial;
    const auto k = std::erase_if(rest, [&](const Expr& atom) { return atom->name == name; });
    byPower[static_cast<int>(k)] += Polynomial(rest, coefficient);
  }
  Polynomial result;
  for (const auto& [k, factor] : byPower) result += factor * power(k);
  return result;
}

}  // namespace

Polynomial substitute(const Polynomial& formula, const std::string& name, const Polynomial& value) {
  return replacePowers(formula, name, [&](int k) {
    Polynomial power(1);
    while (k-- > 0) power = power * value;
    return power;
  });
}

Polynomial sumOver(const Polynomial& formula, const std::string& name, const Polynomial& first,
                   const Polynomial& last) {
  return replacePowers(formula, name, [&](int k) {
    return substitute(powerSum(k), "n", last) - substitute(powerSum(k), "n", first - Polynomial(1));
  });
}

Polynomial leadingPart(const Polynomial& formula) {
  Polynomial top;
  for (const auto& [monomial, coefficient] : formula.terms()) {
    if (std::ssize(monomial) == formula.degree()) top += Polynomial(monomial, coefficient);
  }
  return top;
}

double valueAt(const Polynomial& formula, const Sizes& values) {
  Rational sum = 0;
  for (const auto& [monomial, coefficient] : formula.terms()) {
    Rational term = coefficient;
    for (const Expr& atom : monomial) term *= values.at(atom->name);
    sum += term;
  }
  return sum.get_d();
}

std::string textOf(const Polynomial& formula) {
  // By falling degree, then with what is added before what is taken off.
  std::map<std::tuple<ptrdiff_t, bool, Powers>, Rational> sizes;
  for (const auto& [monomial, coefficient] : formula.terms()) {
    Powers powers;
    for (const Expr& atom : monomial) ++powers[atom->name];
    sizes[{-std::ssize(monomial), coefficient < 0, powers}] = abs(coefficient);
  }
  std::string text;
  for (const auto& [term, size] : sizes) {
    const auto& [order, isNegative, powers] = term;
    text += text.empty() ? (isNegative ? "-" : "") : (isNegative ? " - " : " + ");
    text += termText(powers, size);
  }
  return text.empty() ? "0" : text;
}

std::string factorOf(const Polynomial& formula) {
  return formula.terms().size() > 1 ? "(" + textOf(formula) + ")" : textOf(formula);
}

Rational recognise(double number) {
  for (int denominator = 1; denominator <= kLargestSimpleDenominator; ++denominator) {
    const double numerator = std::round(number * denominator);
    if (std::abs(numerator - number * denominator) <= 1e-12 * std::abs(numerator))
      return Rational(numerator) / denominator;
  }
  return number;
}

}  // namespace tunectl::analysis
