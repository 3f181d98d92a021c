#pragma once

#include "compiler/analysis/formula.h"

namespace tunectl::analysis {

/// A linear subspace. Equal ones have equal bases.
class Subspace {
 public:
  using Vector = std::vector<Rational>;

  /// The span of some vectors of that length.
  Subspace(size_t dimensions, std::vector<Vector> vectors);
  static Subspace axis(size_t dimensions, size_t along);

  size_t dimensions() const { return dimensions_; }
  int rank() const { return static_cast<int>(basis_.size()); }
  bool isWhole() const { return basis_.size() == dimensions_; }
  /// Grows with how far it leans from the axes.
  double skew() const;

  Subspace complement() const;
  Subspace operator+(const Subspace& other) const;
  Subspace intersect(const Subspace& other) const;
  bool operator==(const Subspace&) const = default;

  /// Its basis as sums of these names: `(i, j - k)`.
  std::string toString(const std::vector<std::string>& names) const;

 private:
  size_t dimensions_;
  std::vector<Vector> basis_;  ///< In reduced echelon form.
};

/// The exponents s of Brascamp and Lieb, for which every finite set E of integer points has
/// |E| <= product of |p(E)|^s over the linear maps p with these kernels. Those of the first
/// `priced` maps have the least sum, and then the others do. Nothing where none can be proved to
/// do.
std::optional<std::vector<Rational>> exponentsFor(const std::vector<Subspace>& kernels,
                                                  size_t priced);

}  // namespace tunectl::analysis
