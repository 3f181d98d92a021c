// Needs a band that reuses one part of an array while it writes another, as a factorisation does.
// With one size for all loops, a tile lies either on a diagonal or clear of it, and the clear ones
// can use packs.

#include <numeric>

#include "search/rules/innermost.h"

namespace tunectl::search {
namespace {

constexpr int64_t kUsualSide = 96;  ///< Three faces fit a second cache, and most tiles divide it.
constexpr size_t kMostOrders = 6;   ///< All those of three loops.

bool isReusedInPlace(const Profile& profile, const Family& read) {
  const auto writesIt = [&](const Family& other) {
    return other.array == read.array && !other.writes.empty();
  };
  return read.writes.empty() && !read.revisitedBy.empty() &&
         std::ranges::any_of(profile.families, writesIt);
}

/// A loop over independent problems reuses nothing, and stays outside the tiles.
bool isBatch(const Profile& profile, int loop) {
  const auto moves = [&](const Family& family) { return family.dependsOn(loop); };
  return profile.loops[loop].isFree && std::ranges::all_of(profile.families, moves);
}

}  // namespace

void tileInCubes(InnermostNest& nest) {
  const Profile& profile = nest.profile;
  auto [first, last] = profile.longestBand();
  while (first < last && isBatch(profile, first)) ++first;
  const auto isReused = [&](const Family& family) { return isReusedInPlace(profile, family); };
  if (nest.isOrdered() || first == last || std::ranges::none_of(profile.families, isReused)) return;
  // Packs are at stake where other statements finish elements for the rest of their tile to use.
  const auto needsPack = [&](const Family& one) {
    return isReused(one) && isWorthPacking(profile, one, nest.tile);
  };
  const bool pays = nest.statements.size() > 1 && std::ranges::any_of(profile.families, needsPack);
  if (!nest.chooser.flag(nest.about("cubes"), pays)) return;

  int64_t granule = 1;
  for (int loop = first; loop <= last; ++loop)
    granule = std::lcm(granule, nest.tile.sizeAlong(loop));
  Options ladder = {2, 3, 4, 6, 8, 12, 16};
  for (int64_t& rung : ladder) rung *= granule;
  const int64_t side =
      nest.chooser.size(nest.about("cube"), roundedUp(kUsualSide, granule), ladder);
  Cuts cuts;
  for (int loop = first; loop <= last; ++loop) cuts.push_back({loop, side});
  const Options orders = indices<int64_t>(cuts.size() == 2 ? 2 : kMostOrders);
  for (int64_t turns = nest.chooser.pick(nest.about("cube order"), orders); turns > 0; --turns)
    std::ranges::next_permutation(cuts, {}, &NestLoop::loop);
  nest.orderLoops();
  nest.cut(cuts, first);
}

}  // namespace tunectl::search
