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
    if (std::ranges::count(basis_, free, pivotOf) > 0) continue;
    Vector& normal = normals.emplace_back(dimensions_);
    normal[free] = 1;
    for (const Vector& row : basis_) normal[pivotOf(row)] = -row[free];
  }
  return {dimensions_, normals};
}

Subspace Subspace::operator+(const Subspace& other) const {
  std::vector<Vector> both = basis_;
  both.insert(both.end(), other.basis_.begin(), other.basis_.end());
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

}  // namespace tunectl::analysis
