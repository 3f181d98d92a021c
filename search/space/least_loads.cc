#include "search/space/least_loads.h"

#include <cmath>

#include "compiler/analysis/counting.h"
#include "compiler/transform/order/band_steps.h"
#include "search/nest/properties.h"
#include "search/space/forms.h"

namespace tunectl::search {
namespace {

using analysis::Tiling;

/// The closed form's sizes stay unless others, which fit the extents better, save this much.
constexpr double kWorthRefitting = 0.97;
/// A longer recipe must save this much.
constexpr double kWorthSteps = 0.9999;

bool isBetter(const UpperBound& a, const UpperBound& b) {
  return a.loads.value <
         (a.steps.size() < b.steps.size() ? 1 / kWorthSteps : kWorthSteps) * b.loads.value;
}

/// One bound for each memory.
using Bounds = std::vector<UpperBound>;

void add(Bounds& total, const Bounds& more) {
  for (size_t i = 0; i < total.size(); ++i) {
    total[i].loads += more[i].loads;
    extend(total[i].steps, more[i].steps);
  }
}

void keepBetter(Bounds& best, const Bounds& other) {
  for (size_t i = 0; i < best.size(); ++i) best[i] = std::min(best[i], other[i], isBetter);
}

class Prover {
 public:
  Prover(ir::Sizes values, const std::vector<int64_t>& words)
      : values_(std::move(values)), words_(words) {}

  Bounds after(const Recipe& steps) const { return Bounds(words_.size(), {{}, steps}); }
  Bounds unbounded() const { return Bounds(words_.size(), {{INFINITY}}); }

  Bounds ofStatements(const Scop& scop, const Schedule& parent) const {
    Bounds all = after({});
    for (const Schedule& child : parent.children) {
      if (child.isRolled()) continue;
      for (const int index : statementsOf(child))
        add(all,
            Bounds(all.size(), {analysis::loadsWithoutReuse(scop.statements[index], values_)}));
    }
    return all;
  }

  /// Tiles a band that starts with the loop, or else leaves the loop and does the same inside it.
  Bounds ofLoop(const Draft& draft, const Loop& loop) const {
    const auto isIdle = [&](int index) {
      return analysis::isEmptyAt(draft.scop().statements[index].domain, values_);
    };
    if (std::ranges::all_of(draft.statementsIn(loop), isIdle)) return after({});
    Bounds best = ofStatements(draft.scop(), draft.node(loop));
    for (const Loop& inner : draft.loopsInside(loop)) add(best, ofLoop(draft, inner));

    const Chain chain = draft.chainFrom(loop);
    const size_t permutable = permutableDepth(draft, chain);
    keepBetter(best, ofBand(draft, chain[0], std::vector(permutable, false)));
    std::vector<bool> carries;
    for (size_t i = 0; permutable < chain.size() && i < chain.size(); ++i)
      carries.push_back(!isFree(draft, loop, chain[i]));
    if (contains(carries, false)) keepBetter(best, ofBand(draft, chain[0], carries));
    return best;
  }

 private:
  /// Any tiling is legal in which the pinned loops take one iteration at a time, in their order.
  Bounds ofBand(const Draft& draft, const Loop& first, const std::vector<bool>& pinned) const {
    const size_t outer = draft.outside(first).size();
    const analysis::PlacedBand placed(draft.plan(), first.statement, outer, pinned.size(), values_);
    const analysis::Band& band = placed.band();
    Bounds best = unbounded();
    for (size_t i = 0; i < words_.size(); ++i) {
      const analysis::Cache cache = placed.cacheOf(words_[i]);
      const auto boundOf = [&](const Tiling& wanted) {
        const Tiling tiling = transform::withinLimits(wanted, band.extents);
        return UpperBound{
            placed.loads(tiling, words_[i]),
            transform::stepsOf(tiling, band.extents, draft.plan(), first.statement, outer)};
      };
      UpperBound refitted = best[i];
      for (const Tiling& solution : analysis::solve(band, cache)) {
        const Tiling tiling = analysis::pinning(solution, pinned);
        best[i] = std::min(best[i], boundOf(tiling), isBetter);
        const Tiling other = analysis::refit(band, tiling, cache, pinned);
        if (other.sizes != tiling.sizes) refitted = std::min(refitted, boundOf(other), isBetter);
      }
      if (refitted.loads.value < kWorthRefitting * best[i].loads.value) best[i] = refitted;
    }
    return best;
  }

  ir::Sizes values_;
  const std::vector<int64_t>& words_;
};

Bounds boundsOf(const Prover& prover, const Draft& layout, const Loop& unit) {
  Bounds best = prover.unbounded();
  for (const auto& [name, shape] : shapesOf(layout, unit)) {
    try {
      const poly::OperationLimit limit(model::kOperationLimit);
      Bounds own =
          prover.after({shape.steps().begin() + std::ssize(layout.steps()), shape.steps().end()});
      for (const Loop& nest : shape.nestsOf(layout.statementsIn(unit)))
        add(own, prover.ofLoop(shape, nest));
      keepBetter(best, own);
    } catch (const isl::exception&) {
      continue;  // Too intricate to count, which leaves the other shapes.
    }
  }
  return best;
}

}  // namespace

std::vector<UpperBound> upperBounds(const std::shared_ptr<const Scop>& scop, const ir::Sizes& sizes,
                                    const std::vector<int64_t>& words) {
  const Target target{.sizes = sizes};
  const Prover prover(likelyValues(*scop, sizes), words);
  Bounds best = prover.unbounded();
  for (const auto& [name, layout] : layoutsOf(scop, target)) {
    Bounds own = prover.after(layout.steps());
    add(own, prover.ofStatements(layout.scop(), layout.plan().schedule));
    for (const Loop& unit : layout.loopsInside(kRoot)) add(own, boundsOf(prover, layout, unit));
    keepBetter(best, own);
  }
  return best;
}

}  // namespace tunectl::search
