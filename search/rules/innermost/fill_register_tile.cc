// Needs copies and lanes that are independent, if need be by trailing each other. Where they prove
// not to be, the nest goes without them, and its estimate says so.

#include "search/rules/innermost.h"

namespace tunectl::search {
namespace {

/// Stencils reach no further along a row than this.
constexpr int64_t kLargestLag = 4;
/// Without its copies, a tile loses the loads that they share.
constexpr double kSlowdownWithoutCopies = 1.5;
/// Slack lengthens the edges, so a row must be this many tiles long to afford much of it.
constexpr int64_t kLeastTilesInRow = 16;

/// Whether one lane reads from the row that another writes.
bool passesRowsOn(const Family& family, int64_t vector) {
  const auto sameRow = [](const Offsets& a, const Offsets& b) {
    return std::equal(a.begin(), a.end() - 1, b.begin());
  };
  return std::ranges::any_of(family.writes, [&](const Offsets& write) {
    const bool haveOneRow = sameRow(write, family.moved(write, vector, 1));
    return std::ranges::any_of(
        family.reads, [&](const Offsets& read) { return sameRow(write, read) == haveOneRow; });
  });
}

/// How much further than they must the lanes had best trail. A vector load stalls where it spans a
/// recent store, so lanes that pass on rows which they transpose keep a whole strip apart.
int64_t slackOfLanes(const Profile& profile, const RegisterTile& tile) {
  const bool reloads = std::ranges::any_of(profile.families, [&](const Family& family) {
    return reachOf(profile, family, tile).transposes && passesRowsOn(family, tile.vector);
  });
  const bool hasRoom =
      profile.loops[tile.inner].extent >= kLeastTilesInRow * tile.allLanes() * tile.copies;
  return tile.jam == tile.inner && reloads && hasRoom ? tile.copies : 1;
}

/// Slack shortens the chain from one copy or lane to the next.
int64_t askSlack(InnermostNest& nest, const char* what, int64_t usual) {
  return nest.chooser.size(nest.about(what), usual, {0, 1, 2, 3, 6, 2 * usual});
}

/// Applies a Jam or a Vector to each copy of a loop. With a slack, it lags by the least that is
/// legal, and that much more.
template <typename Strip>
bool stripEach(InnermostNest& nest, int64_t place, Strip step, std::optional<int64_t> slack) {
  Draft& draft = nest.draft;
  const bool hasUnrolledLoops =
      std::ranges::any_of(draft.steps(), transform::is<transform::Unroll>);
  std::set<int> done;
  bool all = true;
  for (const int index : nest.statements) {
    if (done.contains(index)) continue;
    const std::vector<int> inside = draft.statementsIn(nest.loopOf(index, place));
    done.insert(inside.begin(), inside.end());
    step.loop = draft.nameOf(nest.loopOf(index, place));
    const auto lagging = [&](int64_t lag) -> Recipe {
      step.lag = lag > 0 ? std::optional(lag) : std::nullopt;
      return {step};
    };
    // Proofs are most of the cost of a variant, and a loop that no dependence crosses needs none.
    // Nor do the copies of one statement, which are just a tile of its band, unless they
    // pass loops that were unrolled.
    const bool isTile = std::is_same_v<Strip, transform::Jam> && nest.statements.size() == 1 &&
                        !nest.profile.isPinned(place) && !hasUnrolledLoops;
    const bool needsProof = slack || !(nest.profile.loops[place].isFree || isTile);
    int64_t least = 0;
    while (slack && least < kLargestLag && !draft.allows(lagging(least), inside)) ++least;
    all &= (slack > 0 && draft.tryApply(lagging(least + *slack), inside)) ||
           draft.tryApply(lagging(least), needsProof ? inside : std::vector<int>());
  }
  return all;
}

void makeCopies(InnermostNest& nest) {
  RegisterTile& tile = nest.tile;
  if (tile.jam == kNoLoop) return;
  std::optional<int64_t> slack;
  if (copiesLag(nest.profile, tile)) slack = askSlack(nest, "jam slack", 1);
  if (!stripEach(nest, tile.jam, transform::Jam{.copies = tile.copies}, slack))
    tile.cycles *= kSlowdownWithoutCopies;
}

void makeLanes(InnermostNest& nest) {
  RegisterTile& tile = nest.tile;
  if (tile.vector == kNoLoop) return;
  transform::Vector step{.lanes = tile.allLanes()};
  if (tile.lanes * nest.profile.widestValue != model::kWidestVectorBytes && tile.vectors % 2 == 0)
    step.width = tile.lanes;
  std::optional<int64_t> slack;
  if (lanesLag(nest.profile, tile))
    slack = askSlack(nest, "vector slack", slackOfLanes(nest.profile, tile));
  if (!stripEach(nest, tile.vector, step, slack)) tile.cycles *= tile.lanes;
}

}  // namespace

void fillRegisterTile(InnermostNest& nest) {
  // Lanes then lag by single iterations of the inner loop, not by whole strips.
  const bool lanesFirst = nest.tile.jam == nest.tile.inner;
  if (lanesFirst) makeLanes(nest);
  makeCopies(nest);
  if (!lanesFirst) makeLanes(nest);
}

}  // namespace tunectl::search
