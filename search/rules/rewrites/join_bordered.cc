// Needs a body in which tests of the iterators stand in a window's loops, or in several statements.
// As one statement it has one interior, which is a box, and one border.

#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

/// Whether the loop runs over a window or a sum, and not over what its statements assign.
bool isWithinBody(const Draft& draft, const Loop& loop) {
  const size_t depth = draft.outside(loop).size();
  return std::ranges::none_of(motionsOf(draft, draft.statementsIn(loop)), [&](const Motion& one) {
    return one.access->isWrite && !draft.scop().array(one.access->array()).isTemporary &&
           (one.changesRowAlong(depth) || one.changesColumnAlong(depth));
  });
}

void joinInside(Draft& draft, const Loop& parent, const ir::Sizes& values) {
  const auto hasBorder = [&](int index) {
    const auto ways = transform::Peel::usualWays(draft.statement(index), values);
    return std::ranges::count(ways, transform::Peel::Way::Both) < std::ssize(ways);
  };
  for (const Loop& loop : draft.loopsInside(parent)) {
    const std::vector<Loop> below = draft.loopsBelow(loop);
    if (!std::ranges::all_of(below, [&](const Loop& one) { return isWithinBody(draft, one); })) {
      joinInside(draft, loop, values);
    } else if (std::ranges::count_if(draft.statementsIn(loop), hasBorder) >
               (below.empty() ? 1 : 0)) {
      draft.offer({transform::Join{draft.nameOf(loop)}});
    }
  }
}

}  // namespace

void joinBordered(Draft& draft) {
  joinInside(draft, kRoot, likelyValues(draft.scop(), draft.target().sizes));
}

}  // namespace tunectl::search
