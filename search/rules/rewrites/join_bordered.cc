// Needs a body in which tests of the iterators stand in a window's loops, or in several statements.
// As one statement it has one interior, which is a box, and one border.

#include "search/rules/rules.h"

namespace tunectl::search {
void joinBordered(Draft& draft) {
  const ir::Sizes values = likelyValues(draft.scop(), draft.target().sizes);
  const auto hasBorder = [&](int index) {
    const auto ways = transform::Peel::usualWays(draft.statement(index), values);
    return std::ranges::count(ways, transform::Peel::Way::Both) < std::ssize(ways);
  };
  for (const Loop& loop : bodiesIn(draft, kRoot)) {
    if (std::ranges::count_if(draft.statementsIn(loop), hasBorder) >
        (draft.isInnermost(loop) ? 1 : 0))
      draft.offer({transform::Join{draft.nameOf(loop)}});
  }
}

}  // namespace tunectl::search
