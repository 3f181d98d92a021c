// Needs sweeps that fuse and skew into a band without their innermost loops, with enough loops in
// it for blockSweeps. Rows then stay whole, and their vectors aligned.

#include "search/rules/rules.h"

namespace tunectl::search {

bool skewAroundRows(Draft& draft, const Loop& nest) {
  constexpr int kLeastDepth = 4;  // A loop that repeats, one to stream along, one to cut, and rows.
  if (depthOf(draft.node(nest)) < kLeastDepth || hasShortLoops(draft, nest)) return false;
  const size_t before = draft.steps().size();
  fuseInside(draft, nest, /*leastDepth=*/2);
  return draft.steps().size() > before && skewWholeChain(draft, nest);
}

}  // namespace tunectl::search
