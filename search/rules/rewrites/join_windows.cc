// Needs a window whose loops start where the loops around it are, as from `y - 2` to `y + 2`. Those
// cannot be unrolled in their place, but join takes them.

#include "compiler/transform/operands.h"
#include "search/rules/rules.h"

namespace tunectl::search {

void joinWindows(Draft& draft) {
  for (const Loop& loop : bodiesIn(draft, kRoot)) {
    const auto moves = [&](const Loop& inner) {
      return !transform::constantSpan(draft.plan(), draft.node(inner));
    };
    if (std::ranges::any_of(draft.loopsBelow(loop), moves))
      draft.offer({transform::Join{draft.nameOf(loop)}});
  }
}

}  // namespace tunectl::search
