#include "compiler/analysis/polynomial.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace tunectl::analysis {
namespace {

constexpr int kLargestSimpleDenominator = 1000;

int degreeOf(const std::map<std::string, int>& monomial) {
  int degree = 0;
  for (const auto& [name, power] : monomial) degree += power;
  return degree;
}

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

std::string termText(const std::map<std::string, int>& monomial, const Rational& size) {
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

}  // namespace

Polynomial::Polynomial(const Rational& constant) { add({}, constant); }

Polynomial Polynomial::variable(const std::string& name) {
  Polynomial result;
  result.add({{name, 1}}, 1);
  return result;
}

void Polynomial::add(const Monomial& monomial, const Rational& coefficient) {
  if ((terms_[monomial] += coefficient) == 0) terms_.erase(monomial);
}

Polynomial& Polynomial::operator+=(const Polynomial& other) {
  for (const auto& [monomial, coefficient] : other.terms_) add(monomial, coefficient);
  return *this;
}

Polynomial Polynomial::operator*(const Polynomial& other) const {
  Polynomial product;
  for (const auto& [left, a] : terms_) {
    for (const auto& [right, b] : other.terms_) {
      Monomial both = left;
      for (const auto& [name, power] : right) both[name] += power;
      product.add(both, a * b);
    }
  }
  return product;
}

template <typename Power>
Polynomial Polynomial::replacePowers(const std::string& name, const Power& power) const {
  std::map<int, Polynomial> byPower;
  for (const auto& [monomial, coefficient] : terms_) {
    Monomial rest = monomial;
    const auto own = rest.extract(name);
    byPower[own ? own.mapped() : 0].add(rest, coefficient);
  }
  Polynomial result;
  for (const auto& [k, factor] : byPower) result += factor * power(k);
  return result;
}

Polynomial Polynomial::substitute(const std::string& name, const Polynomial& value) const {
  return replacePowers(name, [&](int k) {
    Polynomial power(1);
    while (k-- > 0) power = power * value;
    return power;
  });
}

Polynomial Polynomial::sum(const std::string& name, const Polynomial& first,
                           const Polynomial& last) const {
  return replacePowers(name, [&](int k) {
    return powerSum(k).substitute("n", last) - powerSum(k).substitute("n", first - Polynomial(1));
  });
}

int Polynomial::degree() const {
  int degree = 0;
  for (const auto& [monomial, coefficient] : terms_) degree = std::max(degree, degreeOf(monomial));
  return degree;
}

Polynomial Polynomial::leading() const {
  Polynomial top = *this;
  std::erase_if(top.terms_, [&](const auto& term) { return degreeOf(term.first) < degree(); });
  return top;
}

double Polynomial::at(const ir::Sizes& values) const {
  Rational sum = 0;
  for (const auto& [monomial, coefficient] : terms_) {
    Rational term = coefficient;
    for (const auto& [name, power] : monomial) {
      for (int i = 0; i < power; ++i) term *= values.at(name);
    }
    sum += term;
  }
  return sum.get_d();
}

std::string Polynomial::toString() const {
  std::string text;
  for (int wanted = degree(); wanted >= 0; --wanted) {
    for (const int sign : {1, -1}) {
      for (const auto& [monomial, coefficient] : terms_) {
        if (degreeOf(monomial) != wanted || sgn(coefficient) != sign) continue;
        text += text.empty() ? (sign < 0 ? "-" : "") : (sign < 0 ? " - " : " + ");
        text += termText(monomial, abs(coefficient));
      }
    }
  }
  return text.empty() ? "0" : text;
}

std::string Polynomial::toFactor() const {
  return terms_.size() > 1 ? "(" + toString() + ")" : toString();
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
