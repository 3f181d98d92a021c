#include "search/rules/innermost.h"

#include <sstream>

namespace tunectl::search {
namespace {

Chain raiseFreeLoops(Draft& draft, Chain chain) {
  const auto goesFirst = [&, nest = chain[0]](const Loop& loop) {
    return isFree(draft, nest, loop);
  };
  if (isBand(draft, chain) || std::ranges::is_partitioned(chain, goesFirst)) return chain;
  std::ranges::stable_partition(chain, goesFirst);
  draft.apply(permutation(draft, chain));
  return chain;
}

const Analysis& analysisOf(Tuning& tuning, const Chain& chain) {
  const Draft& draft = tuning.draft;
  std::ostringstream key;
  key << std::ranges::count(draft.plan().copies, false, &model::Copy::isKeyedByLoops)
      << std::ranges::count(draft.scop().arrays, true, &ir::Array::isTemporary) << ' '
      << draft.expectedStages().size() << draft.outside(chain[0]).size() << chain.size();
  for (const int index : draft.statementsIn(chain[0]))
    key << index
        << poly::tuple(draft.statement(index).depth(), valuesOf(draft.around(index), index));
  return tuning.memo(key.str(), [&] {
    const Profile profile = profileOf(draft, chain);
    return Analysis{profile, registerTiles(profile, draft.target())};
  });
}

}  // namespace

InnermostNest::InnermostNest(Tuning& tuning, const Chain& loops)
    : draft(tuning.draft),
      chooser(tuning.chooser),
      chain(raiseFreeLoops(draft, loops)),
      statements(draft.statementsIn(chain[0])),
      depthOutside(draft.outside(chain[0]).size()),
      wave(tuning.wave),
      mostInstances(tuning.memo("most instances",
                                [&] {
                                  return std::ranges::max(mapped(tuning.statements, [&](int index) {
                                    return draft.instancesOf(index);
                                  }));
                                })),
      analysis(analysisOf(tuning, chain)) {
  for (const int index : statements) {
    for (const Loop& loop : chain)
      chains_[index].push_back(search::loopOf(draft.node(loop), index));
  }
}

void InnermostNest::askCut(const std::string& what, int loop, int64_t usual, int64_t below,
                           Cuts& cuts) const {
  // Multiples of the register tile about 1.4 apart, up to more than a cache holds; 0 is no tiles.
  constexpr int64_t kLongestRung = 65536;
  Options ladder = {0};
  if (chooser.isRandom()) ladder.insert(ladder.end(), {2, 3, 4, 5, 7, 8, 12, 16});
  const int64_t granule = tile.sizeAlong(loop);
  for (int64_t power = 1; power * granule <= kLongestRung; power *= 2) {
    for (const int64_t size : {power * granule, power * 3 / 2 * granule}) {
      if (size >= 2 && size < below) ladder.push_back(size);
    }
  }
  const int64_t size = chooser.size(about(what + " " + chain[loop].name), usual, ladder);
  if (size > 0) cuts.push_back({loop, std::min(size, transform::kLargestTile)});
}

std::vector<int> InnermostNest::orderWith(int streaming) const {
  std::vector<int> order = indices(chain.size());
  const bool accumulates = profile.accumulatesOver(tile.inner);
  std::ranges::stable_sort(order, {}, [&](int loop) {
    const bool holdsAccumulators = accumulates && profile.accumulatesOver(loop);
    return std::tuple(loop == tile.inner, profile.loops[loop].band, loop != streaming,
                      holdsAccumulators, loop == tile.vector && !holdsAccumulators);
  });
  return order;
}

int64_t InnermostNest::rowLength() const {
  int64_t length = profile.loops[tile.inner].extent;
  for (const auto& [loop, size] : arrangement.cuts) {
    if (loop == tile.inner) length = std::min(length, size);
  }
  return length;
}

void InnermostNest::orderLoops(int streaming) {
  std::vector<int>& order = arrangement.order = orderWith(streaming);
  if (chain.size() > 2 && chooser.flag(about("swap"), false)) {
    const auto middle = order.end() - 2;
    if (profile.loops[*middle].band == profile.loops[*(middle - 1)].band)
      std::iter_swap(middle, middle - 1);
  }
  const Chain loops = mapped(order, [&](int loop) { return chain[loop]; });
  if (!std::ranges::is_sorted(order)) draft.apply(permutation(draft, loops));
}

void InnermostNest::cut(const Cuts& cuts, int first) {
  if (cuts.empty()) return;
  transform::Tile step{draft.nameOf(chain[0].statement)};
  for (const auto& [loop, size] : cuts) step.sizes.push_back({chain[loop].name, size});
  draft.apply(step);
  extend(arrangement.cuts, cuts);

  // The step leaves the loops over tiles next to the outermost loop that it cuts.
  Chain loops = draft.chainFrom(
      chain[*std::ranges::find_if(arrangement.order, [&](int loop) { return loop >= first; })]);
  const auto isNew = [&](const Loop& loop) { return !contains(chain, loop.name, &Loop::name); };
  loops.erase(std::find_if(loops.rbegin(), loops.rend(), isNew).base(), loops.end());
  std::ranges::stable_partition(loops, isNew);
  if (!loops.empty()) draft.apply(permutation(draft, loops));
}

transform::LoopName InnermostNest::siteAt(int statement, size_t depth) const {
  const auto loops = draft.around(statement);
  depth = std::min(depthOutside + depth, loops.size());
  return draft.nameOf(depth == 0 ? Loop{statement} : search::loopOf(*loops[depth - 1], statement));
}

}  // namespace tunectl::search
