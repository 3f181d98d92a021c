// Needs an innermost loop whose statements take turns, as on odd and even pixels. As one statement
// they fill vectors, in which the pattern is a constant mask.

#include "compiler/ir/linear.h"
#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

/// Its results lie side by side only once it has a loop of its own.
bool samplesDown(const Statement& statement) {
  return std::ranges::any_of(statement.accesses, [&](const Access& access) {
    return access.isWrite && access.rank() > 0 &&
           linearize(access.element->operands.back()).hides(statement.iterators.back());
  });
}

}  // namespace

void joinPatterns(Draft& draft) {
  const auto innermost =
      filtered(draft.loopsBelow(kRoot), [&](const Loop& loop) { return draft.isInnermost(loop); });
  for (const Loop& loop : innermost) {
    const auto skips = [&](int index) {
      const Statement& statement = draft.statement(index);
      return statement.domain.involves_locals() &&
             poly::strideOf(statement.domain, statement.depth() - 1).stride > 1;
    };
    const std::vector<int> skipping = filtered(draft.statementsIn(loop), skips);
    if (!skipping.empty() &&
        std::ranges::none_of(skipping,
                             [&](int index) { return samplesDown(draft.statement(index)); }) &&
        !draft.allows({transform::Compact{draft.nameOf(loop)}}))
      draft.offer({transform::Join{draft.nameOf(loop)}});
  }
}

}  // namespace tunectl::search
