// for i { A }  for j { B }  ->  for i { A; B }

#include <algorithm>
#include <span>

#include "compiler/transform/operands.h"

namespace tunectl::transform {
namespace {

void spell(Spelling& spelling, Fuse& step) { spelling.operands(step.loops, 2); }

void apply(const Fuse& step, model::Plan& plan) {
  const LoopName& first = step.loops.at(0);
  for (const LoopName& next : std::span(step.loops).subspan(1)) {
    const LoopRef kept = findLoop(plan, first);
    const LoopRef joined = findLoop(plan, next);
    if (&kept.parent() != &joined.parent() || &kept.loop() == &joined.loop()) {
      refuse(first.statement + "." + first.loop + " and " + next.statement + "." + next.loop +
             " are not two loops side by side");
    }
    if (kept.loop().isThreaded != joined.loop().isThreaded)
      refuse("only one of the loops is parallel");
    kept.loop().rows.merge(joined.loop().rows);
    std::ranges::move(joined.loop().children, std::back_inserter(kept.loop().children));
    joined.parent().children.erase(joined.place());
  }
}

}  // namespace

const Definition<Fuse> Fuse::kDefinition = {
    {"fuse", Phase::Order, "fuse(S0.i, S1.i)"}, spell, apply};

}  // namespace tunectl::transform
