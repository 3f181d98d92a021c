#include "search/nest/moves.h"

#include <algorithm>

namespace tunectl::search {
namespace {

/// Stencils reach a few elements. Beyond this, little is left for fusion to reuse.
constexpr int64_t kLargestShift = 64;

/// The least shift of the second loop that keeps the dependences within these loops; nothing if it
/// is large.
std::optional<int64_t> leastShift(const Draft& draft, const Schedule& a, const Schedule& b,
                                  const Loops& around, bool forTiling) {
  int64_t shift = 0;
  for (const auto& [source, before] : a.rows) {
    for (const auto& [sink, after] : b.rows) {
      Loops fixed = around;
      const size_t shared = commonLoops(draft.scop().original, source, sink).size();
      if (forTiling && shared < fixed.size()) fixed.resize(shared);
      const auto pairs = pairsWithin(draft.scop(), fixed, source, sink);
      if (!pairs) continue;
      const isl::set gaps = pairs->apply(model::distance(before.value, after.value).as_map());
      const auto least = poly::integer(gaps.dim_min_val(0));
      if (!least || *least < -kLargestShift) return std::nullopt;
      shift = std::max(shift, -*least);
    }
  }
  return shift;
}

/// Tries the factors for the outer loops that add up to `sum`, from loop `next` on.
bool findSkew(const std::function<bool(const std::vector<int>&)>& works, std::vector<int>& factors,
              size_t next, int sum) {
  if (next + 1 == factors.size()) {
    factors[next] = sum;
    return works(factors);
  }
  for (factors[next] = sum; factors[next] >= 0; --factors[next]) {
    if (findSkew(works, factors, next + 1, sum - factors[next])) return true;
  }
  return false;
}

}  // namespace

transform::Permute permutation(const Draft& draft, const Chain& order) {
  return {draft.nameOf(order.at(0).statement), mapped(order, &Loop::name)};
}

Recipe staggering(const Draft& draft, const Loop& loop, int64_t offset) {
  const std::vector<int> statements = draft.statementsIn(loop);
  Recipe steps;
  for (int64_t i = 1; offset > 0 && i < std::ssize(statements); ++i) {
    const auto [statement, name] = draft.nameOf(loopOf(draft.node(loop), statements[i]));
    steps.emplace_back(transform::Shift{statement, {{name, offset * i}}});
  }
  return steps;
}

transform::Sum sumOf(const poly::Terms& terms, const Statement& statement) {
  transform::Sum sum{.constant = terms.constant};
  for (size_t i = 0; i < terms.variables.size(); ++i) {
    if (terms.variables[i] != 0) sum.terms.push_back({terms.variables[i], statement.iterators[i]});
  }
  for (const auto& [name, factor] : terms.parameters) sum.terms.push_back({factor, name});
  return sum;
}

void distributeLoop(Draft& draft, const Loop& loop, Bodies bodies) {
  const std::vector<int> statements = draft.statementsIn(loop);
  const auto cycles = cyclesInside(draft, loop, bodies, draft.outside(loop));
  if (cycles.size() < 2) return;

  transform::Distribute step;
  for (const std::vector<int>& cycle : cycles) {
    // A statement that is not named goes with the one before it.
    Names& group = step.groups.emplace_back();
    for (size_t i = 0; i < cycle.size(); ++i) {
      if (i == 0 || *std::next(std::ranges::find(statements, cycle[i - 1])) != cycle[i])
        group.push_back(draft.nameOf(cycle[i]));
    }
  }
  if (!draft.outside(loop).empty()) step.at = loopOf(draft.node(loop), cycles[0][0]).name;
  draft.apply(step);
}

void distributeInside(Draft& draft, const Loop& parent, const std::vector<int>& statements,
                      Bodies bodies) {
  for (const Loop& loop : draft.nestsOf(statements, parent)) distributeLoop(draft, loop, bodies);
  for (const Loop& loop : draft.nestsOf(statements, parent))
    distributeInside(draft, loop, statements, bodies);
}

Verdict fusePair(Draft& draft, const Loop& first, const Loop& second, int64_t granule) {
  const Schedule& a = draft.node(first);
  const Schedule& b = draft.node(second);
  if (&a + 1 != &b) return {"something stands between the loops"};
  // A shift that holds across the loops fused before lets all of them be tiled with no skew.
  auto shift = leastShift(draft, a, b, draft.outside(first), true);
  if (!shift) shift = leastShift(draft, a, b, draft.outside(first), false);
  if (!shift) return {"no small shift keeps the loops' dependences"};
  Recipe steps;
  for (const auto& [statement, row] : b.rows) {
    if (*shift > 0)
      steps.emplace_back(transform::Shift{
          draft.nameOf(statement), {{row.name, (*shift + granule - 1) / granule * granule}}});
  }
  steps.emplace_back(transform::Fuse{{draft.nameOf(first), draft.nameOf(second)}});
  return draft.tryApply(steps);
}

void fuseInside(Draft& draft, const Loop& parent, int leastDepth) {
  std::vector<Loop> loops = draft.loopsInside(parent);
  for (size_t i = 1; i < loops.size(); ++i) {
    const int depth = depthOf(draft.node(loops[i]));
    if (depthOf(draft.node(loops[i - 1])) != depth || depth < leastDepth) continue;
    // Loops that would hardly overlap gain nothing but edges.
    const auto shift = leastShift(draft, draft.node(loops[i - 1]), draft.node(loops[i]),
                                  draft.outside(loops[i]), false);
    if (shift > 1 && 2 * *shift > draft.extentOf(loops[i])) continue;
    if (fusePair(draft, loops[i - 1], loops[i])) loops[i] = loops[i - 1];
  }
  for (const Loop& loop : draft.loopsInside(parent)) fuseInside(draft, loop, leastDepth);
}

bool skewIntoBand(Draft& draft, const Chain& chain, int largestSum) {
  const size_t before = draft.steps().size();
  const std::vector<Pairs> all = pairsInside(draft, chain[0]);
  for (size_t inner = 1; inner < chain.size(); ++inner) {
    const auto works = [&](const std::vector<int>& factors) {
      return std::ranges::all_of(all, [&](const Pairs& pairs) {
        isl::aff gap = pairs.gapAlong(draft.node(chain[inner]));
        for (size_t i = 0; i < inner; ++i)
          gap = gap.add(pairs.gapAlong(draft.node(chain[i])).scale(factors[i]));
        return pairs.set.is_disjoint(model::isNegative(gap));
      });
    };
    std::vector<int> factors(inner);
    int sum = 0;
    while (sum <= largestSum && !findSkew(works, factors, 0, sum)) ++sum;
    transform::Skew skew{draft.nameOf(chain[inner])};
    for (size_t i = 0; i < inner; ++i) {
      if (factors[i] > 0) skew.by.terms.push_back({factors[i], chain[i].name});
    }
    // Skews multiply down a deep nest, until the step finds them too steep.
    if (sum > largestSum || (sum > 0 && !draft.tryApply({skew}))) break;
  }
  return draft.steps().size() > before;
}

}  // namespace tunectl::search
