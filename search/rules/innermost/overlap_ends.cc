// Needs vectors along a loop whose iterations are independent. In a short row, the partial strips
// at the ends would take as long as many whole ones.

#include "search/rules/innermost.h"

namespace tunectl::search {

void overlapEnds(InnermostNest& nest) {
  constexpr int64_t kLeastTiles = 2;
  constexpr int64_t kMostVectors = 96;
  const RegisterTile& tile = nest.tile;
  const Profile& profile = nest.profile;
  Draft& draft = nest.draft;
  if (tile.vector != tile.inner || !profile.hasRegularBody || copiesLag(profile, tile)) return;
  const std::vector<int> fit = filtered(nest.statements, [&](int index) {
    // What crosses a fused loop may only join the sweeps, which have since parted again.
    const bool hasParted =
        draft.statementsIn(nest.loopOf(index, tile.inner)).size() < nest.statements.size();
    return draft.plan().isInLanes(index) && !draft.plan().hintsOf(index).streams &&
           (profile.loops[tile.inner].isFree || hasParted);
  });
  const int64_t length = nest.rowLength();
  if (fit.empty() || length < kLeastTiles * tile.allLanes() || length > kMostVectors * tile.lanes ||
      !nest.chooser.flag(nest.about("overlap"), true))
    return;
  for (const int index : fit) draft.apply(transform::Overlap{draft.nameOf(index)});
}

}  // namespace tunectl::search
