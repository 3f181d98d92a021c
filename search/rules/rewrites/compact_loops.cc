// Needs a loop that does nothing but in every so many iterations, as on the red squares of a board.

#include "search/rules/rules.h"

namespace tunectl::search {

void compactLoops(Draft& draft) {
  const auto hasPattern = [&](int index) {
    return draft.statement(index).domain.involves_locals();
  };
  const std::vector<Loop> loops = draft.loopsBelow(kRoot);
  for (const Loop& loop : loops | std::views::reverse) {
    if (std::ranges::all_of(draft.statementsIn(loop), hasPattern))
      draft.offer({transform::Compact{draft.nameOf(loop)}});
  }
}

}  // namespace tunectl::search
