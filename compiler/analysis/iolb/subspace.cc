#include "compiler/analysis/iolb/subspace.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace tunectl::analysis {
namespace {

size_t pivotOf(const Subspace::Vector& vector) {
  return std::ranges::find_if(vector, [](const Rational& x) { return x != 0; }) - vector.begin();
}

void subtract(Subspace::Vector& from, const Subspace::Vector& row) {
  const Rational factor = from[pivotOf(row)];
  for (size_t i = 0; i < from.size(); ++i) from[i] -= factor * row[i];
}

/// All their sums and intersections; none where they are too many, as those of four can be.
std::vector<Subspace> latticeOf(const std::vector<Subspace>& kernels) {
  constexpr size_t kLargestLattice = 130;
  std::vector<Subspace> lattice = {Subspace(kernels.at(0).dimensions(), {}).complement()};
  const auto add = [&](const Subspace& one) {
    if (!contains(lattice, one)) lattice.push_back(one);
  };
  std::ranges::for_each(kernels, add);
  for (size_t next = 0; next < lattice.size(); ++next) {
    for (size_t earlier = 0; earlier < next; ++earlier) {
      const Subspace sum = lattice[next] + lattice[earlier];
      if (sum == lattice[next] || sum == lattice[earlier]) continue;
      add(sum);
      add(lattice[next].intersect(lattice[earlier]));
    }
    if (lattice.size() > kLargestLattice) return {};
  }
  return lattice;
}

}  // namespace

Subspace::Subspace(size_t dimensions, std::vector<Vector> vectors) : dimensions_(dimensions) {
  for (Vector& vector : vectors) {
    for (const Vector& row : basis_) subtract(vector, row);
    if (pivotOf(vector) == dimensions) continue;
    const Rational lead = vector[pivotOf(vector)];
    for (Rational& x : vector) x /= lead;
    for (Vector& row : basis_) subtract(row, vector);
    basis_.push_back(std::move(vector));
  }
  std::ranges::sort(basis_, {}, pivotOf);
}

Subspace Subspace::axis(size_t dimensions, size_t along) {
  Vector unit(dimensions);
  unit[along] = 1;
  return {dimensions, {unit}};
}

double Subspace::skew() const {
  double sum = 0;
  for (const Vector& row : basis_) {
    for (const Rational& x : row) sum += std::abs(x.get_d());
  }
  return sum;
}

Subspace Subspace::complement() const {
  std::vector<Vector> normals;
  for (size_t free = 0; free < dimensions_; ++free) {
    if (contains(basis_, free, pivotOf)) continue;
    Vector& normal = normals.emplace_back(dimensions_);
    normal[free] = 1;
    for (const Vector& row : basis_) normal[pivotOf(row)] = -row[free];
  }
  return {dimensions_, normals};
}

Subspace Subspace::operator+(const Subspace& other) const {
  std::vector<Vector> both = basis_;
  extend(both, other.basis_);
  return {dimensions_, both};
}

Subspace Subspace::intersect(const Subspace& other) const {
  return (complement() + other.complement()).complement();
}

std::string Subspace::toString(const std::vector<std::string>& names) const {
  std::vector<std::string> sums;
  for (const Vector& row : basis_) {
    Polynomial sum;
    for (size_t i = 0; i < dimensions_; ++i) sum += Polynomial::variable(names[i]) * row[i];
    sums.push_back(textOf(sum));
  }
  return fmt::format("({})", fmt::join(sums, ", "));
}

std::optional<std::vector<Rational>> exponentsFor(const std::vector<Subspace>& kernels,
                                                  size_t priced) {
  // They are sought among the multiples of its inverse, by an exact integer program.
  constexpr int64_t kDenominator = 60;
  const std::vector<Subspace> lattice = latticeOf(kernels);
  if (lattice.empty()) return std::nullopt;
  // Minimised in this order: the two sums, the largest exponent, and the exponents.
  constexpr size_t kLargest = 2;
  constexpr size_t kFirst = 3;
  const std::vector<int64_t> zeros(kFirst + kernels.size() + 1);
  std::set<std::vector<int64_t>> rows;
  std::vector<std::vector<int64_t>> sums(2, zeros);
  sums[0][0] = sums[1][1] = 1;
  for (size_t j = 0; j < kernels.size(); ++j) {
    sums[j < priced ? 0 : 1][kFirst + j] = -1;
    std::vector<int64_t> row = zeros;
    row[kFirst + j] = 1;
    rows.insert(row);
    row[kFirst + j] = -1;
    row[kLargest] = 1;
    rows.insert(row);
  }
  rows.insert(sums.begin(), sums.end());
  for (const Subspace& part : lattice) {
    std::vector<int64_t> row = zeros;
    for (size_t j = 0; j < kernels.size(); ++j)
      row[kFirst + j] = (part + kernels[j]).rank() - kernels[j].rank();
    row.back() = -kDenominator * part.rank();
    rows.insert(row);
  }
  const isl::set best = poly::polyhedron({rows.begin(), rows.end()}).lexmin();
  if (best.is_empty()) return std::nullopt;
  return mapped(indices(kernels.size()), [&](int j) -> Rational {
    return Rational(best.dim_min_val(static_cast<int>(kFirst) + j).num_si()) / kDenominator;
  });
}

}  // namespace tunectl::analysis
