// Needs tests of the iterators that mostly go one way at the target's sizes, such as clamps. The
// interior then runs without them. A clamp of the row costs the row nothing, so it stays unless its
// border, which would run in scalars, is very thin.

#include "compiler/model/borders.h"
#include "search/rules/rules.h"

namespace tunectl::search {

void peelBorders(Draft& draft) {
  constexpr double kLeastInteriorOfRows = 0.995;
  const ir::Sizes values = likelyValues(draft.scop(), draft.target().sizes);
  for (const int index : draft.statementsIn(kRoot)) {
    const Statement& statement = draft.statement(index);
    const bool isClamped = model::choosesElements(statement);
    const auto ways =
        transform::Peel::usualWays(statement, values, isClamped ? kLeastInteriorOfRows : 0);
    if (std::ranges::count(ways, transform::Peel::Way::Both) < std::ssize(ways))
      draft.offer({transform::Peel{draft.nameOf(index), ways}});
  }
}

}  // namespace tunectl::search
