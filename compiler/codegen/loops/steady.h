#pragma once

// The steady state of an innermost loop: the iterations in which some pieces run whole register
// tiles and the others do not run at all. It needs no tests, and is where the time goes. The rest
// of the loop is its edge.

#include "compiler/codegen/storage/padding.h"

namespace tunectl::codegen {

/// Stores a vector past the caches. A function that does so must end with a fence.
inline constexpr const char* kStream = "TUNECTL_STREAM";

struct Steady {
  std::vector<Descent> members;
  isl::basic_set where;  ///< Over the counters down to the loop's own.
  std::optional<Padding> padding;
};

/// `known` holds in the loop's body, and `tileDepth` of the loops around it go down to the last
/// over cache tiles. The results are disjoint.
std::vector<Steady> findSteadyStates(const Nest& loop, const isl::set& known, int tileDepth,
                                     const Storage& storage);

/// Generates the compact code of a nest where `known` holds.
using EdgeGenerator = std::function<Block(const Nest& nest, const isl::set& known)>;

/// The iterations `first` to `last` of an innermost loop, unrolled and in vectors. There is at
/// least one, and the loop's counter holds `first`.
Block steadyLoop(const Nest& loop, const Steady& steady, const isl::set& known, const Expr& first,
                 const Expr& last, Storage& storage, const EdgeGenerator& edge);

}  // namespace tunectl::codegen
