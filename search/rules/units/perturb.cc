// Needs nothing. A random chooser tries a few steps that no model asks for, so that samples reach
// the whole space.

#include "search/rules/rules.h"

namespace tunectl::search {

void perturb(Tuning& tuning) {
  constexpr int kAttempts = 3;
  constexpr int kWays = 8;  // Five take a step, so that some samples are left as they are.
  Draft& draft = tuning.draft;
  const auto draw = [&](size_t count) { return tuning.chooser.pick({}, indices<int64_t>(count)); };
  for (int attempt = 0; tuning.chooser.isRandom() && attempt < kAttempts; ++attempt) {
    const int index = tuning.statements[draw(tuning.statements.size())];
    const auto loops = draft.around(index);
    if (loops.empty()) continue;
    const size_t depth = draw(loops.size());
    const transform::LoopName at = draft.nameOf(loopOf(*loops[depth], index));
    const std::string outer = loopOf(*loops[draw(depth + 1)], index).name;
    Recipe steps;
    switch (draw(kWays)) {
      case 0: steps = {transform::Reverse{at}}; break;
      case 1: steps = {transform::Shift{at.statement, {{at.loop, 1 + draw(5)}}}}; break;
      case 2: steps = {transform::Skew{at, {{{1 + draw(2), outer}}}}}; break;
      case 3: steps = {transform::Permute{at.statement, {at.loop, outer}}}; break;
      case 4:
        if (draft.target().keepsLoopsPlain) continue;
        steps = {transform::Tile{at.statement, {{at.loop, 2 + draw(30)}}}};
        break;
      default: continue;
    }
    draft.offer(steps, tuning.statements);
  }
}

}  // namespace tunectl::search
