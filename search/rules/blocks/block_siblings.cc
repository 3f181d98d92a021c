// Needs a loop around several nests or statements that distribution would part. It is tiled, and
// each gets its own loop over the tile. They then pass their data through the cache, and each can
// take its own order and vectors.

#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

enum Way : int64_t { NoBlocks, BlocksOfNests, BlocksOfStatements };

/// Enough for the lanes of a nest's register tile, and for the copies of a statement's.
constexpr int64_t kUsualBlockOfNests = 32;
constexpr int64_t kUsualBlockOfStatements = 8;
constexpr int64_t kMostChannels = 4;

/// Into how many loops it parts; 0 unless that leaves the busiest statement's with a single child.
size_t partsOf(const Draft& draft, const Loop& loop, int busiest, Bodies bodies) {
  const auto cycles = cyclesInside(draft, loop, bodies, draft.outside(loop), /*isInTile=*/true);
  const Schedule& child = draft.node(loop).children[draft.node(loop).placeOf(busiest)];
  const auto isMixed = [&](const std::vector<int>& cycle) {
    return contains(cycle, busiest) &&
           !std::ranges::all_of(cycle, [&](int index) { return child.holds(index); });
  };
  return std::ranges::any_of(cycles, isMixed) ? 0 : cycles.size();
}

/// A block of columns that the chain's first loop updates over and over is best kept dense.
void stagePanels(Tuning& tuning, const Chain& chain, const Loop& tiles) {
  Draft& draft = tuning.draft;
  const size_t repeats = draft.outside(chain.front()).size();
  const size_t columns = draft.outside(chain.back()).size();
  NameSet arrays;
  for (const Motion& motion : motionsOf(draft, draft.statementsIn(tiles))) {
    if (motion.access->isWrite && motion.strides.size() > 1 && motion.changesColumnAlong(columns) &&
        !motion.changesRowAlong(repeats) && !motion.changesColumnAlong(repeats)) {
      arrays.insert(motion.access->array());
    }
  }
  if (arrays.empty() || !tuning.chooser.flag(tuning.about(tiles, "stage"), true)) return;
  for (const std::string& array : arrays)
    draft.offer({transform::Stage{array, draft.nameOf(tiles)}});
}

}  // namespace

std::optional<Loop> blockSiblings(Tuning& tuning, const Chain& whole) {
  Draft& draft = tuning.draft;
  const bool isInnermost = draft.isInnermost(whole.back());
  Chain chain(whole.begin(), whole.end() - (isInnermost ? 1 : 0));
  // Channels are too few to fill a block.
  if (!isInnermost && chain.size() > 1 && draft.extentOf(chain.back()) <= kMostChannels)
    chain.pop_back();
  const std::vector<int> statements = draft.statementsIn(whole.back());
  // What is hoisted for one iteration would have to be kept for all of a tile.
  const auto isHoisted = [&](int index) {
    return draft.statement(index).origin.kind == model::Origin::Kind::Hoisted;
  };
  if (chain.empty() || statements.size() < 2 || std::ranges::any_of(statements, isHoisted))
    return std::nullopt;
  const Loop& last = chain.back();

  const int busiest =
      std::ranges::max(statements, {}, [&](int one) { return draft.instancesOf(one); });
  const size_t nests = partsOf(draft, last, busiest, Bodies::Keep);
  Options ways = {NoBlocks};
  if (nests > 1) ways.insert(ways.begin(), BlocksOfNests);
  if (partsOf(draft, last, busiest, Bodies::Split) > std::max<size_t>(nests, 1))
    ways.push_back(BlocksOfStatements);
  // One answer serves all the unit's loops.
  const int64_t way = tuning.chooser.pick({"", "blocking"}, ways, Decision::Kind::Fork);
  if (way == NoBlocks) return std::nullopt;
  const bool canHoist = chain.size() > 1 && isBand(draft, chain);

  const int64_t size =
      tuning.chooser.size(tuning.about(last, "block size"),
                          way == BlocksOfNests ? kUsualBlockOfNests : kUsualBlockOfStatements,
                          {2, 4, 8, 16, 24, 32, 48, 64, 96, 128, 192, 256});
  draft.apply(transform::Tile{draft.nameOf(last.statement), {{last.name, size}}});
  const Loop tiles = loopOf(*draft.outside(last).back(), last.statement);
  Loop parent = tiles;
  // Outermost, a tile stays in the cache through all the loops of the band.
  if (canHoist && tuning.chooser.flag(tuning.about(last, "block outermost"), !isInnermost)) {
    Chain order = {tiles};
    order.insert(order.end(), chain.begin(), chain.end() - 1);
    draft.apply(permutation(draft, order));
    parent = order.back();
    stagePanels(tuning, chain, tiles);
  }
  distributeInside(draft, parent, statements, way == BlocksOfNests ? Bodies::Keep : Bodies::Split);
  return parent;
}

}  // namespace tunectl::search
