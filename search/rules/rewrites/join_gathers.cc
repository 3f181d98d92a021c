// Needs a short loop along a row, from a place that data choose, as over the channels of a pixel
// that is looked up. In one statement, each lane loads those neighbours together.

#include "compiler/ir/linear.h"
#include "search/rules/rules.h"

namespace tunectl::search {

void joinGathers(Draft& draft) {
  for (const int index : draft.statementsIn(kRoot)) {
    const Loops loops = draft.around(index);
    if (loops.size() < 2) continue;
    const Statement& statement = draft.statement(index);
    const auto walksRow = [&](const Access& access) {
      return !access.isRegular && !access.isWrite && sizeOf(access.element->type) <= 4 &&
             linearize(access.element->operands.back()).coefficient(statement.iterators.back()) ==
                 1;
    };
    if (std::ranges::any_of(statement.accesses, walksRow) &&
        isShort(draft, loopOf(*loops.back(), index)) &&
        draft.tryApply({transform::Join{draft.nameOf(loopOf(*loops[loops.size() - 2], index))}}))
      return joinGathers(draft);  // The statements are others now.
  }
}

}  // namespace tunectl::search
