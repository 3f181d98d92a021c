// Needs vectors that fill rows of a large array which the nest does not read. Stored past the
// caches, its lines need not be loaded first. By default that is where no cache would keep them.

#include "search/rules/innermost.h"

namespace tunectl::search {

void streamResults(InnermostNest& nest) {
  const Profile& profile = nest.profile;
  const Machine& machine = nest.draft.target().machine;
  if (nest.wave || nest.tile.vector != nest.tile.inner) return;
  double bytes = 0;
  for (const Family& family : profile.families) {
    if (family.writes.empty() || family.isBuffer) continue;
    const auto readsIt = [&](const Family& other) {
      return other.array == family.array && !other.reads.empty();
    };
    if (std::ranges::any_of(profile.families, readsIt) || !family.revisitedBy.empty() ||
        !family.streamsAlong(nest.tile.inner))
      return;
    double own = static_cast<double>(family.elementSize) * family.writes.size();
    for (const Profile::Loop& loop : profile.loops) own *= loop.extent;
    bytes += own;
  }
  const auto isInLanes = [&](int index) { return nest.draft.plan().isInLanes(index); };
  if (bytes < machine.cacheBytes.at(machine.cacheForTiles()) ||
      std::ranges::none_of(nest.statements, isInLanes) ||
      !nest.chooser.flag(nest.about("stream results"), bytes > machine.cacheBytes.back()))
    return;
  for (const int index : filtered(nest.statements, isInLanes))
    nest.draft.apply(transform::Stream{nest.draft.nameOf(index)});
}

}  // namespace tunectl::search
