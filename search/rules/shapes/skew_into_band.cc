// Needs a chain whose dependences go back along its inner loops, but only a small distance. Each is
// skewed by the least that lets them all be tiled together.

#include "search/rules/rules.h"

namespace tunectl::search {

bool skewWholeChain(Draft& draft, const Loop& nest) {
  // Enough for a stencil of a few elements. Steeper tiles are mostly edge.
  constexpr int kLargestSum = 6;
  return skewIntoBand(draft, draft.chainFrom(nest), kLargestSum);
}

}  // namespace tunectl::search
