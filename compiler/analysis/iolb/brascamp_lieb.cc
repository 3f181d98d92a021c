#include "compiler/analysis/iolb/brascamp_lieb.h"

#include <algorithm>
#include <set>

#include "compiler/model/poly.h"

namespace tunectl::analysis {
namespace {

/// Four subspaces can generate infinitely many.
constexpr size_t kLargestLattice = 130;
/// Exponents are sought among the multiples of its inverse, by an exact integer program.
constexpr int64_t kDenominator = 60;

}  // namespace

BrascampLieb::BrascampLieb(std::vector<Subspace> kernels) : kernels_(std::move(kernels)) {
  const auto add = [&](const Subspace& one) {
    if (std::ranges::count(lattice_, one) == 0) lattice_.push_back(one);
  };
  add(Subspace(kernels_.at(0).dimensions(), {}).complement());
  std::ranges::for_each(kernels_, add);
  for (size_t next = 0; next < lattice_.size(); ++next) {
    for (size_t earlier = 0; earlier < next; ++earlier) {
      const Subspace sum = lattice_[next] + lattice_[earlier];
      if (sum == lattice_[next] || sum == lattice_[earlier]) continue;
      add(sum);
      add(lattice_[next].intersect(lattice_[earlier]));
    }
    if (lattice_.size() > kLargestLattice) lattice_.clear();
  }
}

std::optional<std::vector<Rational>> BrascampLieb::exponents(size_t priced) const {
  if (lattice_.empty()) return std::nullopt;
  // Minimised in this order: the two sums, the largest exponent, and the exponents.
  constexpr size_t kLargest = 2;
  constexpr size_t kFirst = 3;
  const std::vector<int64_t> zeros(kFirst + kernels_.size() + 1);
  std::set<std::vector<int64_t>> rows;
  std::vector<std::vector<int64_t>> sums(2, zeros);
  sums[0][0] = sums[1][1] = 1;
  for (size_t j = 0; j < kernels_.size(); ++j) {
    sums[j < priced ? 0 : 1][kFirst + j] = -1;
    std::vector<int64_t> row = zeros;
    row[kFirst + j] = 1;
    rows.insert(row);
    row[kFirst + j] = -1;
    row[kLargest] = 1;
    rows.insert(row);
  }
  rows.insert(sums.begin(), sums.end());
  for (const Subspace& part : lattice_) {
    std::vector<int64_t> row = zeros;
    for (size_t j = 0; j < kernels_.size(); ++j)
      row[kFirst + j] = (part + kernels_[j]).rank() - kernels_[j].rank();
    row.back() = -kDenominator * part.rank();
    rows.insert(row);
  }
  const isl::set best = poly::polyhedron({rows.begin(), rows.end()}).lexmin();
  if (best.is_empty()) return std::nullopt;
  std::vector<Rational> result;
  for (size_t j = 0; j < kernels_.size(); ++j) {
    const int64_t multiple = best.dim_min_val(static_cast<int>(kFirst + j)).num_si();
    result.emplace_back(Rational(multiple) / kDenominator);
  }
  return result;
}

}  // namespace tunectl::analysis
