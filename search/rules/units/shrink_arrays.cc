// Needs an array that only the unit uses, and whose values are read a few iterations after they are
// written. A few rows then stand for it, and stay in a cache.

#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

bool getsSmaller(const Plan& plan, const std::vector<model::Use>& uses) {
  const model::Copy home = contractionOf(plan, uses);
  return !home.layout.rings.empty() || (home.scope.depth > 0 && home.region.is_injective());
}

Recipe stepsThatPay(const Tuning& tuning) {
  const Draft& draft = tuning.draft;
  Recipe steps;
  for (const ir::Array& array : filtered(draft.scop().arrays, &ir::Array::isConfined)) {
    const auto uses = usesOf(draft.scop(), draft.scop().running(), array.name);
    const auto isHere = [&](const model::Use& use) {
      return contains(tuning.statements, use.statement);
    };
    if (uses.empty() || !std::ranges::all_of(uses, isHere)) continue;
    const Step step = transform::Shrink{draft.nameOf(uses[0].statement), array.name};
    if (Draft trial = draft; trial.tryApply({step}) && getsSmaller(trial.plan(), uses))
      steps.push_back(step);
  }
  return steps;
}

}  // namespace

void shrinkArrays(Tuning& tuning) {
  Draft& draft = tuning.draft;
  const Recipe& steps = tuning.memo("shrinks after " + transform::toString(draft.steps()),
                                    [&] { return stepsThatPay(tuning); });
  if (!steps.empty() && tuning.chooser.flag({"", "shrink"}, true)) draft.offer(steps);
}

}  // namespace tunectl::search
