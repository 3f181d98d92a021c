// Needs a read that some loop repeats. It gets a copy in the order of its use, as far out as is
// legal.

#include "search/rules/innermost.h"

namespace tunectl::search {
namespace {

/// A pack of what its own nest writes may be stale in places. A version of the loops for it alone
/// is repaid where it spares the lanes their gathers.
std::optional<int64_t> isApart(const InnermostNest& nest, const Family& family) {
  const std::vector<int> all = statementsOf(*nest.draft.around(nest.chain[0].statement)[0]);
  const auto writes = [](const model::Use& use) { return use.access.isWrite; };
  if (std::ranges::none_of(usesOf(nest.draft.scop(), all, family.array), writes)) return {};
  const int64_t lanes = nest.tile.vector;
  return lanes != kNoLoop && family.dependsOn(lanes) && !family.isContiguousAlong(lanes);
}

}  // namespace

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
        const transform::Pack pack{read, nest.siteAt(statement, depth), isApart(nest, family)};
        if (nest.draft.tryApply({pack})) break;
      }
    }
  }
}

}  // namespace tunectl::search
