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
  const auto suits = [&](int index) {
    return draft.plan().isInLanes(index) && !draft.plan().hintsOf(index).streams;
  };
  if (tile.vector != tile.inner || !profile.loops[tile.inner].isFree || !profile.hasRegularBody ||
      copiesLag(profile, tile) || !std::ranges::all_of(nest.statements, suits))
    return;
  const int64_t length = nest.rowLength();
  if (length < kLeastTiles * tile.allLanes() || length > kMostVectors * tile.lanes ||
      !nest.chooser.flag(nest.about("overlap"), true))
    return;
  for (const int index : nest.statements) draft.apply(transform::Overlap{draft.nameOf(index)});
}

}  // namespace tunectl::search
