// Needs vectors that are stored along long rows. A vector that straddles two cache lines costs two
// stores. That shows where the data stay in a cache, and where whole lines are to be streamed.

#include "compiler/model/alignment.h"
#include "compiler/model/legality.h"
#include "search/rules/innermost.h"

namespace tunectl::search {
namespace {

/// Each row gets one more edge, which takes about as long as ten vectors do.
constexpr int64_t kLeastVectors = 48;
constexpr int64_t kUsualVectors = 96;

}  // namespace

void alignStores(InnermostNest& nest) {
  const RegisterTile& tile = nest.tile;
  if (tile.vector != tile.inner) return;
  const int64_t length = nest.rowLength();
  Draft& draft = nest.draft;
  const std::vector<int> fit = filtered(
      nest.statements, [&](int index) { return obstacleToAligning(draft.plan(), index).empty(); });
  const bool streams =
      std::ranges::any_of(fit, [&](int index) { return draft.plan().hintsOf(index).streams; });
  const bool pays = streams || (nest.wave && length >= kUsualVectors * tile.lanes);
  if (fit.empty() || length < kLeastVectors * tile.lanes ||
      !nest.chooser.flag(nest.about("align stores"), pays))
    return;

  // The last statement of each loop speaks for it.
  std::map<const Schedule*, int> lastOf;
  for (const int index : fit) lastOf[&draft.node(nest.loopOf(index, tile.inner))] = index;
  Draft aligned = draft;
  for (const int index : fit) {
    if (lastOf.at(&draft.node(nest.loopOf(index, tile.inner))) == index)
      aligned.apply(transform::Align{draft.nameOf(index)});
  }
  if (nest.profile.loops[tile.inner].isFree ||
      keepsDependences(aligned.scop(), withPhases(aligned.plan()), nest.statements))
    draft = std::move(aligned);
}

}  // namespace tunectl::search
