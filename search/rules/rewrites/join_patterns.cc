// Needs an innermost loop whose statements take turns, as on odd and even pixels. As one statement
// they fill vectors, in which the pattern is a constant mask.

#include "search/rules/rules.h"

namespace tunectl::search {

void joinPatterns(Draft& draft) {
  const auto innermost =
      filtered(draft.loopsBelow(kRoot), [&](const Loop& loop) { return draft.isInnermost(loop); });
  for (const Loop& loop : innermost) {
    const auto skips = [&](int index) {
      const Statement& statement = draft.statement(index);
      return statement.domain.involves_locals() &&
             poly::strideOf(statement.domain, statement.depth() - 1).stride > 1;
    };
    if (std::ranges::any_of(draft.statementsIn(loop), skips) &&
        !draft.allows({transform::Compact{draft.nameOf(loop)}}))
      draft.offer({transform::Join{draft.nameOf(loop)}});
  }
}

}  // namespace tunectl::search
