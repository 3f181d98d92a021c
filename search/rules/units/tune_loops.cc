// Walks down each nest: blocks it once on each way, and tunes every innermost chain.

#include "search/rules/innermost.h"

namespace tunectl::search {
namespace {

/// A statement that stands beside loops gets no register tile: it loads, computes and stores.
constexpr double kCyclesBetweenLoops = 4;

void tuneFrom(Tuning& tuning, const Loop& loop, bool isInBlock) {
  Draft& draft = tuning.draft;
  const Spaces space = spaceFor(draft.scop(), draft.target());
  const Chain chain = draft.chainFrom(loop);
  std::optional<Loop> block;
  for (const auto& rule : rulesOf<stage::Blocking>(space)) {
    if (!isInBlock && !block) block = rule.apply(tuning, chain);
  }
  const Loop parent = block.value_or(chain.back());
  if (draft.isInnermost(parent)) {
    InnermostNest nest(tuning, chain);
    for (const auto& rule : rulesOf<stage::Innermost>(space)) rule.apply(nest);
    tuning.cost.add(costOf(nest.profile, nest.arrangement, draft.target()));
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
  for (const Loop& nest : tuning.nests()) tuneFrom(tuning, nest, /*isInBlock=*/false);
}

}  // namespace tunectl::search
