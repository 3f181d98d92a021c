// Sums over one variable after another. Where a variable has several bounds, each pair of a lower
// and an upper one is a case of its own, and the cases with no point at the given sizes are
// dropped.

#include "compiler/analysis/counting.h"

#include <algorithm>
#include <numeric>

#include "compiler/model/program.h"

namespace tunectl::analysis {
namespace {

constexpr int kMostCases = 20'000;

/// `factors . variables + rest >= 0`
struct Inequality {
  std::vector<int64_t> factors;
  Polynomial rest;    ///< Affine in the parameters.
  int64_t restValue;  ///< At the given sizes.

  /// `*this - other - gap >= 0`
  Inequality exceeds(const Inequality& other, int64_t gap) const {
    Inequality result{factors, rest - other.rest - Polynomial(gap),
                      restValue - other.restValue - gap};
    for (size_t i = 0; i < factors.size(); ++i) result.factors[i] -= other.factors[i];
    return result;
  }
  Inequality negated() const {
    return Inequality{std::vector<int64_t>(factors.size()), {}, 0}.exceeds(*this, 0);
  }
};
using System = std::vector<Inequality>;

std::string nameOf(size_t variable) { return "#" + std::to_string(variable); }

/// Divides by the factors' common divisor. The sizes' remainder is known, so no floor is needed.
/// Then keeps the tightest of parallel inequalities. Returns false if one can never hold.
bool tidy(System& system) {
  std::map<std::vector<int64_t>, Inequality> tightest;
  for (Inequality& row : system) {
    int64_t divisor = 0;
    for (const int64_t factor : row.factors) divisor = std::gcd(divisor, factor);
    if (divisor == 0 && row.restValue < 0) return false;
    if (divisor == 0) continue;
    if (divisor > 1) {
      const int64_t remainder = (row.restValue % divisor + divisor) % divisor;
      for (int64_t& factor : row.factors) factor /= divisor;
      row.rest = (row.rest - Polynomial(remainder)) * Rational(1, divisor);
      row.restValue = (row.restValue - remainder) / divisor;
    }
    const auto [known, isNew] = tightest.try_emplace(row.factors, row);
    if (!isNew && row.restValue < known->second.restValue) known->second = row;
  }
  system.clear();
  for (auto& [factors, row] : tightest) system.push_back(std::move(row));
  return true;
}

bool hasPoints(const System& system) {
  std::vector<std::vector<int64_t>> rows;
  for (const Inequality& row : system) rows.emplace_back(row.factors).push_back(row.restValue);
  return rows.empty() || !poly::polyhedron(rows).is_empty();
}

class Summation {
 public:
  Polynomial sum(System system, const Polynomial& weight, std::vector<size_t> variables) {
    if (++cases_ > kMostCases) throw isl::exception("too many cases to count");
    if (!tidy(system) || !hasPoints(system)) return {};
    if (variables.empty()) return weight;
    const auto easiest =
        std::ranges::min_element(variables, {}, [&](size_t one) { return effort(system, one); });
    const size_t variable = *easiest;
    if (const auto obstacle = obstacleTo(system, variable))
      return byRemainder(system, weight, variables, obstacle->first, obstacle->second);
    variables.erase(easiest);
    return eliminate(system, weight, variables, variable);
  }

 private:
  /// Another variable, and what it must be a multiple of before this one's bounds are integers.
  static std::optional<std::pair<size_t, int64_t>> obstacleTo(const System& system,
                                                              size_t variable) {
    for (const Inequality& row : system) {
      const int64_t own = std::abs(row.factors[variable]);
      for (size_t other = 0; own > 1 && other < row.factors.size(); ++other) {
        if (row.factors[other] % own != 0)
          return std::pair(other, own / std::gcd(own, row.factors[other]));
      }
    }
    return std::nullopt;
  }

  /// What the variable is at least (for a sign of 1) or at most.
  static System boundsOn(const System& system, size_t variable, int sign) {
    System bounds;
    for (const Inequality& row : system) {
      if (row.factors[variable] * sign <= 0) continue;
      bounds.push_back(sign > 0 ? row.negated() : row);
      bounds.back().factors[variable] = 0;
    }
    if (bounds.empty()) throw isl::exception("an unbounded set has no count");
    return bounds;
  }

  static std::pair<int64_t, int64_t> effort(const System& system, size_t variable) {
    int64_t steepest = 0;
    int64_t lower = 0;
    int64_t upper = 0;
    for (const Inequality& row : system) {
      steepest = std::max(steepest, std::abs(row.factors[variable]));
      lower += row.factors[variable] > 0 ? 1 : 0;
      upper += row.factors[variable] < 0 ? 1 : 0;
    }
    return {steepest, lower * upper};
  }

  static Polynomial valueOf(const Inequality& bound) {
    Polynomial value = bound.rest;
    for (size_t i = 0; i < bound.factors.size(); ++i)
      value += Polynomial::variable(nameOf(i)) * bound.factors[i];
    return value;
  }

  Polynomial eliminate(System system, const Polynomial& weight, const std::vector<size_t>& rest,
                       size_t variable) {
    const System lower = boundsOn(system, variable, 1);
    const System upper = boundsOn(system, variable, -1);
    std::erase_if(system, [&](const Inequality& row) { return row.factors[variable] != 0; });
    Polynomial total;
    for (size_t first = 0; first < lower.size(); ++first) {
      for (size_t last = 0; last < upper.size(); ++last) {
        System where = system;
        where.push_back(upper[last].exceeds(lower[first], 0));
        for (size_t i = 0; i < lower.size(); ++i)
          where.push_back(lower[first].exceeds(lower[i], i < first ? 1 : 0));
        for (size_t i = 0; i < upper.size(); ++i)
          where.push_back(upper[i].exceeds(upper[last], i < last ? 1 : 0));
        if (!tidy(where) || !hasPoints(where)) continue;
        total += sum(where,
                     sumOver(weight, nameOf(variable), valueOf(lower[first]), valueOf(upper[last])),
                     rest);
      }
    }
    return total;
  }

  Polynomial byRemainder(const System& system, const Polynomial& weight,
                         const std::vector<size_t>& variables, size_t variable, int64_t modulus) {
    Polynomial total;
    for (int64_t remainder = 0; remainder < modulus; ++remainder) {
      System strided = system;
      for (Inequality& row : strided) {
        row.rest += Polynomial(row.factors[variable] * remainder);
        row.restValue += row.factors[variable] * remainder;
        row.factors[variable] *= modulus;
      }
      const std::string name = nameOf(variable);
      const Polynomial value = Polynomial::variable(name) * modulus + Polynomial(remainder);
      total += sum(strided, substitute(weight, name, value), variables);
    }
    return total;
  }

  int cases_ = 0;
};

}  // namespace

Polynomial count(const isl::set& set, const Sizes& values) {
  Summation summation;
  Polynomial total;
  for (const isl::basic_set& part : poly::disjointPolyhedra(set)) {
    System system;
    for (const isl::aff& aff : poly::inequalities(part)) {
      const poly::Terms terms = poly::terms(aff);
      Inequality& row =
          system.emplace_back(terms.variables, Polynomial(terms.constant), terms.constant);
      for (const auto& [name, factor] : terms.parameters) {
        row.rest += Polynomial::variable(name) * factor;
        row.restValue += factor * values.at(name);
      }
    }
    std::vector<size_t> variables(part.tuple_dim());
    std::iota(variables.rbegin(), variables.rend(), 0);
    total += summation.sum(system, Polynomial(1), variables);
  }
  return total;
}

Polynomial count(const isl::union_set& set, const Sizes& values) {
  Polynomial total;
  set.foreach_set([&](const isl::set& one) { total += count(one, values); });
  return total;
}

double roughCount(const isl::union_set& set, const Sizes& values) {
  double total = 0;
  set.foreach_set([&](const isl::set& one) {
    const isl::set points = poly::fixParameters(one, values).coalesce();
    total += model::estimateVolume(poly::disjoint(points));
  });
  return total;
}

bool isEmptyAt(const isl::union_set& set, const Sizes& values) {
  return set.every_set(
      [&](const isl::set& one) { return poly::fixParameters(one, values).is_empty(); });
}

}  // namespace tunectl::analysis
