// Walks down each nest: blocks it once on each way, and tunes every innermost chain.

#include "search/rules/innermost.h"

namespace tunectl::search {
namespace {

/// A statement that stands beside loops gets no register tile: it loads, computes and stores.
constexpr double kCyclesBetweenLoops = 4;

/// Tuning it would gain nothing, and cost every trial its code.
bool isThinBoundary(const Tuning& tuning, const Loop& loop) {
  constexpr double kLargestShare = 0.02;
  const Draft& draft = tuning.draft;
  const auto instances = [&](int index) { return draft.instancesOf(index); };
  const auto isBoundary = [&](int index) { return writesBoundary(draft, index); };
  const std::vector<int> inside = draft.statementsIn(loop);
  return inside.size() < tuning.statements.size() && std::ranges::all_of(inside, isBoundary) &&
         std::ranges::max(mapped(inside, instances)) <
             kLargestShare * std::ranges::max(mapped(tuning.statements, instances));
}

void tuneFrom(Tuning& tuning, const Loop& loop, bool isInBlock) {
  if (isThinBoundary(tuning, loop)) return;
  Draft& draft = tuning.draft;
  const Spaces space = spaceFor(draft.scop(), draft.target());
  const Chain chain = draft.chainFrom(loop);
  std::optional<Loop> block;
  for (const auto& rule : rulesOf<stage::Blocking>(space)) {
    if (!isInBlock && !block) block = rule.apply(tuning, chain);
  }
  const Loop parent = block.value_or(chain.back());
  if (draft.isInnermost(parent)) {
    const size_t firstDecision = tuning.chooser.trace().size();
    InnermostNest nest(tuning, chain);
    for (const auto& rule : rulesOf<stage::Innermost>(space)) rule.apply(nest);
    const size_t caches =
        tuning.wave ? tuning.wave->cache : draft.target().machine.cacheBytes.size();
    const Cost cost = costOf(nest.profile, nest.arrangement, draft.target(), caches);
    tuning.cost.add(cost);
    tuning.chooser.weighFrom(firstDecision, cost.cycles);
    return;
  }
  for (const Schedule& child : draft.node(parent).children) {
    if (child.isLeaf())
      tuning.cost.cycles += kCyclesBetweenLoops * draft.instancesOf(child.statement);
  }
  for (const Loop& inner : draft.loopsInside(parent)) tuneFrom(tuning, inner, isInBlock || block);
}

}  // namespace

void tuneLoops(Tuning& tuning) {
  for (const Loop& nest : tuning.nests()) {
    tuneFrom(tuning, nest, /*isInBlock=*/false);
    tuning.wave.reset();
  }
}

}  // namespace tunectl::search
