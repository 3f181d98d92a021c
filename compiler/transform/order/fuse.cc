// for i { A }  for j { B }  ->  for i { A; B }

#include <span>

#include "compiler/transform/operands.h"

namespace tunectl::transform {
namespace {

void apply(const Fuse& step, Plan& plan) {
  const LoopName& first = step.loops.at(0);
  for (const LoopName& next : std::span(step.loops).subspan(1)) {
    const LoopRef kept = findLoop(plan, first);
    const LoopRef joined = findLoop(plan, next);
    if (&kept.parent() != &joined.parent() || &kept.loop() == &joined.loop()) {
      refuse("{}.{} and {}.{} are not two loops side by side", first.statement, first.loop,
             next.statement, next.loop);
    }
    if (kept.loop().isThreaded != joined.loop().isThreaded)
      refuse("only one of the loops is parallel");
    kept.loop().rows.merge(joined.loop().rows);
    std::ranges::move(joined.loop().children, std::back_inserter(kept.loop().children));
    joined.parent().children.erase(joined.place());
  }
}

}  // namespace

const Definition<Fuse> Fuse::kDefinition(Phase::Order, "fuse(S0.i, S1.i)", apply,
                                         operands(&Fuse::loops, 2));

}  // namespace tunectl::transform
