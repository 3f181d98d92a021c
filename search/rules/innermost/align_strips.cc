// Needs a loop, not yet tiled, that starts at a constant within a register tile. Shifted to start
// with one, it saves an edge.

#include "search/rules/innermost.h"

namespace tunectl::search {

void alignStrips(InnermostNest& nest) {
  // Any more is no halo, and may be more than `shift` takes.
  constexpr int64_t kFarthestStart = 1000;
  Draft& draft = nest.draft;
  std::map<int, int64_t> shifts;
  for (int loop = 0; loop < std::ssize(nest.chain); ++loop) {
    const auto isOverItsTiles = [&](const Schedule* outer) {
      return outer->rows.at(nest.chain[0].statement).cutFrom == nest.chain[loop].name;
    };
    const auto first = nest.profile.loops[loop].first;
    if (first && std::abs(*first) < kFarthestStart && *first % nest.tile.sizeAlong(loop) != 0 &&
        std::ranges::none_of(draft.outside(nest.chain[0]), isOverItsTiles)) {
      shifts[loop] = -*first;
    }
  }
  if (shifts.empty() || !nest.chooser.flag(nest.about("align"), nest.statements.size() == 1))
    return;
  for (const int index : nest.statements) {
    transform::Shift step{draft.nameOf(index)};
    for (const auto& [loop, by] : shifts)
      step.delays.push_back({nest.loopOf(index, loop).name, by});
    draft.apply(step);
  }
}

}  // namespace tunectl::search
