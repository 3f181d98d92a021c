// Needs tests of the iterators that mostly go one way at the target's sizes, such as clamps. The
// interior then runs without them.

#include "search/rules/rules.h"

namespace tunectl::search {

void peelBorders(Draft& draft) {
  const ir::Sizes values = likelyValues(draft.scop(), draft.target().sizes);
  for (const int index : draft.statementsIn(kRoot)) {
    const auto ways = transform::Peel::usualWays(draft.statement(index), values);
    if (std::ranges::count(ways, transform::Peel::Way::Both) < std::ssize(ways))
      draft.offer({transform::Peel{draft.nameOf(index), ways}});
  }
}

}  // namespace tunectl::search
