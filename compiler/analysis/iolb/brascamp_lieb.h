#pragma once

#include <optional>

#include "compiler/analysis/iolb/subspace.h"

namespace tunectl::analysis {

/// Exponents s for which every finite set E of integer points has |E| <= product of |p(E)|^s, over
/// some linear maps p.
class BrascampLieb {
 public:
  /// The maps are given by their kernels.
  explicit BrascampLieb(std::vector<Subspace> kernels);

  /// One for each map. Those of the first `priced` maps have the least sum, and then the others do.
  /// Nothing where no exponents will do, or where that cannot be proved.
  std::optional<std::vector<Rational>> exponents(size_t priced) const;

 private:
  std::vector<Subspace> kernels_;
  /// All sums and intersections of the kernels; empty where they are too many.
  std::vector<Subspace> lattice_;
};

}  // namespace tunectl::analysis
