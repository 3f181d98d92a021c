// Needs a read that some loop repeats. It gets a copy in the order of its use, as far out as is
// legal.

#include "search/rules/innermost.h"

namespace tunectl::search {

void packOperands(InnermostNest& nest) {
  const Profile& profile = nest.profile;
  const Machine& machine = nest.draft.target().machine;
  for (size_t i = 0; nest.chain.size() > 1 && i < profile.families.size(); ++i) {
    const Family& family = profile.families[i];
    const bool isRepeated = !std::ranges::all_of(nest.arrangement.order,
                                                 [&](int loop) { return family.dependsOn(loop); });
    if (!family.canBePacked() || !(isRepeated || nest.chooser.isRandom())) continue;
    const bool isWorth = isWorthPacking(profile, family, nest.tile);
    if (!nest.chooser.flag(nest.about("pack " + family.array + "." + std::to_string(i)), isWorth)) {
      if (isWorth)
        nest.tile.cycles *=
            cyclesOf(profile, nest.tile, machine, &family) / cyclesOf(profile, nest.tile, machine);
      continue;
    }
    nest.arrangement.packed.push_back(&family);
    const auto [least, usual] = depthsOfPack(profile, family, nest.arrangement.nest());
    for (const auto& [statement, read] : family.packable) {
      for (int depth = least; depth <= usual + 1; ++depth) {
        if (nest.draft.tryApply({transform::Pack{read, nest.siteAt(statement, depth)}})) break;
      }
    }
  }
}

}  // namespace tunectl::search
