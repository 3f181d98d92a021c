// Needs a target or a source that asks for threads, and a loop that carries no dependence, as it is
// or once it is sliced or skewed. The outermost such loops are taken.

#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

/// With fewer, threads wait for the one that got an iteration more.
constexpr int64_t kIterationsPerThread = 4;
/// Long enough to repay a barrier, and short enough for the statements to meet in a cache.
constexpr int64_t kUsualSlice = 32;

Step parallel(const Draft& draft, const Loop& loop) {
  const int threads = draft.target().threads;
  return transform::Parallel{draft.nameOf(loop),
                             threads > 1 ? std::optional(threads) : std::nullopt};
}

/// Statements that stay a whole slice apart meet in no slice, whose iterations are then
/// independent.
bool runSlices(Tuning& tuning, const Loop& loop) {
  Draft& draft = tuning.draft;
  const std::vector<int> statements = draft.statementsIn(loop);
  const auto slicesOf = [&](int64_t size) {
    Recipe steps = staggering(draft, loop, size);
    steps.emplace_back(transform::Tile{draft.nameOf(loop.statement), {{loop.name, size}}});
    steps.push_back(parallel(draft, loop));
    return steps;
  };
  if (statements.size() < 2 || !draft.allows(slicesOf(kUsualSlice), statements)) return false;
  const int64_t size =
      tuning.chooser.size(tuning.about(loop, "slice"), kUsualSlice, {4, 8, 16, 32, 64, 128, 256});
  return static_cast<bool>(draft.tryApply(slicesOf(size), statements));
}

/// Tiles on one diagonal of a band are independent.
bool runWavefronts(Draft& draft, const Loop& loop) {
  const Chain chain = draft.chainFrom(loop);
  const auto isOverTiles = [&](int place) { return draft.node(chain[place]).role == Role::Tile; };
  if (chain.size() < 3 || !isOverTiles(0) || !isOverTiles(1)) return false;
  const Step skew = transform::Skew{draft.nameOf(chain[0]), {{{1, chain[1].name}}}};
  return !draft.allows({parallel(draft, chain[1])}, draft.statementsIn(loop)) &&
         draft.tryApply({skew, parallel(draft, chain[1])}, draft.statementsIn(loop));
}

bool runOnThreads(Tuning& tuning, const Loop& loop) {
  Draft& draft = tuning.draft;
  const std::vector<int> statements = draft.statementsIn(loop);
  const std::vector<Loop> inside = draft.loopsInside(loop);
  const int64_t extent = draft.extentOf(loop);
  const bool isEnough = extent >= kIterationsPerThread * std::max(draft.target().threads, 2);
  if (extent >= 2 && draft.allows({parallel(draft, loop)}, statements) &&
      (inside.empty() || tuning.chooser.flag(tuning.about(loop, "parallel"), isEnough))) {
    draft.apply(parallel(draft, loop));
    return true;
  }
  if (draft.target().keepsLoopsPlain && !inside.empty() && runSlices(tuning, loop)) return true;
  if (runWavefronts(draft, loop)) return true;
  bool any = false;
  for (const Loop& inner : inside) {
    // Waking threads costs more than one innermost loop takes.
    if (!draft.isInnermost(inner)) any = runOnThreads(tuning, inner) || any;
  }
  return any || draft.tryApply({parallel(draft, loop)}, statements);
}

}  // namespace

void addThreads(Tuning& tuning) {
  const Draft& draft = tuning.draft;
  const bool isAsked = draft.target().threads > 1;
  // Filled holes keep the source's own parallel loops.
  if (!isAsked && spaceFor(draft.scop(), draft.target()) == kHoles) return;
  for (const Loop& nest : tuning.nests()) {
    const bool inSource = std::ranges::any_of(draft.statementsIn(nest), [&](int index) {
      return draft.statement(index).parallelInSource;
    });
    if ((isAsked || inSource) && !runOnThreads(tuning, nest) && inSource) tuning.isRejected = true;
  }
}

}  // namespace tunectl::search
