// Needs a band of two loops or more, for which IOUB gives tilings. The estimate of the whole nest
// ranks them, since IOUB alone does not see what packs cost. Other loops are just put in order.

#include "search/rules/innermost.h"

namespace tunectl::search {
namespace {

/// The estimate overrules IOUB's own choice only where it is this much lower.
constexpr double kClearGain = 0.9;
constexpr int64_t kNoTiling = -1;

/// Whether each element of its largest array is used once. Tiles would only break up the stream.
bool onlyStreams(const InnermostNest& nest) {
  const auto isStream = [&](const Family& family) {
    return family.revisitedBy.empty() && family.isContiguousAlong(nest.tile.inner);
  };
  const auto crossesRows = [&](const Family& family) {
    return family.coefficients.size() > 1 && !family.isContiguousAlong(nest.tile.inner);
  };
  return std::ranges::any_of(nest.profile.families, isStream) &&
         std::ranges::none_of(nest.profile.families, crossesRows);
}

/// Equal tiles, none a sliver; or 0 where one covers the loop.
int64_t evenSize(const InnermostNest& nest, const NestLoop& solved) {
  const int64_t extent = nest.profile.loops[solved.loop].extent;
  const int64_t count = (extent + solved.step - 1) / solved.step;
  const int64_t even = roundedUp((extent + count - 1) / count, nest.tile.sizeAlong(solved.loop));
  return count == 1 ? 0 : std::max<int64_t>(even, 2);
}

/// IOUB's innermost tile loop takes the smallest steps there are, so it may as well be left whole,
/// and outermost in the tile.
int streamableLoop(const InnermostNest& nest, const Cuts& tiling) {
  int innermost = kNoLoop;
  for (const auto& [loop, size] : tiling) {
    if (size < nest.profile.loops[loop].extent) innermost = loop;
  }
  return innermost == nest.tile.inner ? kNoLoop : innermost;
}

/// With the sizes and packs that the rules would choose.
double cyclesWith(const InnermostNest& nest, const Cuts& tiling, int streaming) {
  Arrangement usual{.tile = nest.tile, .order = nest.orderWith(streaming)};
  for (const NestLoop& solved : tiling) {
    const int64_t size = evenSize(nest, solved);
    if (solved.loop != streaming && size > 0) usual.cuts.push_back({solved.loop, size});
  }
  for (const Family& family : nest.profile.families) {
    if (isWorthPacking(nest.profile, family, nest.tile)) usual.packed.push_back(&family);
  }
  return costOf(nest.profile, usual, nest.draft.target()).cycles;
}

/// Of a tiling, in the better of its two forms.
struct Estimate {
  double cycles;
  bool streams;
};

Estimate estimate(const InnermostNest& nest, const Cuts& tiling) {
  const Estimate tiled = {cyclesWith(nest, tiling, kNoLoop), false};
  const int loop = streamableLoop(nest, tiling);
  if (loop == kNoLoop || nest.profile.accumulatesOver(loop)) return tiled;
  const Estimate streamed = {cyclesWith(nest, tiling, loop), true};
  return tiled.cycles > kClearGain * streamed.cycles ? streamed : tiled;
}

Cuts askCuts(const InnermostNest& nest, const char* what, const Cuts& tiling, int streaming) {
  Cuts cuts;
  for (const NestLoop& solved : tiling) {
    if (solved.loop != streaming)
      nest.askCut(what, solved.loop, evenSize(nest, solved), nest.profile.loops[solved.loop].extent,
                  cuts);
  }
  return cuts;
}

}  // namespace

void tileForCaches(InnermostNest& nest) {
  if (nest.isOrdered()) return;
  const Target& target = nest.draft.target();
  const auto [first, last] = nest.profile.longestBand();
  if (first == last) return nest.orderLoops();
  const size_t cache = nest.chooser.pick(nest.about("cache"),
                                         {static_cast<int64_t>(target.machine.cacheForTiles()), 0});
  const std::vector<Cuts> tilings = solveTiles(nest.profile, nest.tile, first, last, cache, target);
  const auto estimates = mapped(tilings, [&](const Cuts& one) { return estimate(nest, one); });
  Options ranked = indices<int64_t>(tilings.size());
  std::ranges::stable_sort(ranked, {}, [&](int64_t index) {
    return estimates[index].cycles * (index == 0 ? kClearGain : 1);
  });
  ranked.insert(onlyStreams(nest) ? ranked.begin() : ranked.end(), kNoTiling);
  const int64_t choice = nest.chooser.pick(nest.about("tiling"), ranked);
  if (choice == kNoTiling) return nest.orderLoops();

  int streaming = streamableLoop(nest, tilings[choice]);
  if (streaming != kNoLoop && !nest.chooser.flag(nest.about("stream"), estimates[choice].streams))
    streaming = kNoLoop;
  const Cuts cuts = askCuts(nest, "tile", tilings[choice], streaming);
  nest.orderLoops(streaming);
  nest.cut(cuts, first);
  if (cuts.empty() || !nest.chooser.flag(nest.about("second level"), false)) return;
  const Cuts nearest = solveTiles(nest.profile, nest.tile, first, last, 0, target).at(0);
  nest.cut(askCuts(nest, "inner tile", nearest, kNoLoop), first);
}

}  // namespace tunectl::search
