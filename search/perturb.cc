#include "search/rules.h"

namespace tunectl::search {

void perturb(RuleContext& context, const std::vector<int>& statements) {
  constexpr int kAttempts = 3;
  Draft& draft = context.draft;
  const auto draw = [&](size_t count) { return context.chooser.form("", indices(count)); };
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const int statement = statements[draw(statements.size())];
    const auto loops = model::loopsAround(draft.plan().schedule, statement);
    if (loops.empty()) continue;
    const size_t depth = draw(loops.size());
    const LoopName loop{statement, loops[depth]->rows.at(statement).name};
    const std::string outer = loops[draw(depth + 1)]->rows.at(statement).name;
    const std::string& name = draft.nameOf(statement);
    std::string step;
    switch (draw(8)) {
      case 0: step = fmt::format("reverse({})", draft.spell(loop)); break;
      case 1: step = fmt::format("shift({}: {}={})", name, loop.name, 1 + draw(5)); break;
      case 2: step = fmt::format("skew({}, {}{})", draft.spell(loop), 1 + draw(2), outer); break;
      case 3: step = fmt::format("permute({}: {}, {})", name, loop.name, outer); break;
      case 4: step = fmt::format("tile({}: {}={})", name, loop.name, 2 + draw(30)); break;
      default: continue;
    }
    if (context.target.keepsToXfor && step.starts_with("tile")) continue;
    draft.tryApply(step, statements);
  }
}

}  // namespace tunectl::search
