// Needs vectors that fill rows of large arrays which the nest does not read. Stored past the
// caches, their lines need not be loaded first. By default that is where the nest's own data would
// push them out of every cache.

#include "search/rules/innermost.h"

namespace tunectl::search {

void streamResults(InnermostNest& nest) {
  const Profile& profile = nest.profile;
  const Machine& machine = nest.draft.target().machine;
  if (nest.wave || nest.tile.vector != nest.tile.inner) return;
  // A line that is not streamed whole, and soon, costs several times what any other does.
  bool fillsLines = nest.tile.copies == 1;
  double rows = 0;
  double bytes = 0;
  for (const Family& family : profile.families) {
    if (family.writes.empty() || family.isBuffer) continue;
    const auto readsIt = [&](const Family& other) {
      return other.array == family.array && !other.reads.empty();
    };
    if (std::ranges::any_of(profile.families, readsIt) || !family.revisitedBy.empty() ||
        !family.streamsAlong(nest.tile.inner))
      return;
    rows += static_cast<double>(family.writes.size());
    fillsLines = fillsLines && nest.tile.allLanes() * family.elementSize % machine.lineBytes == 0;
    bytes += profile.points() * family.elementSize * family.writes.size();
  }
  const auto isInLanes = [&](int index) { return nest.draft.plan().isInLanes(index); };
  const bool pays = std::max(bytes, profile.streamedBytes) > machine.cacheBytes.back() &&
                    fillsLines && rows <= machine.combinedLines;
  if (bytes < machine.cacheBytes.at(machine.cacheForTiles()) ||
      std::ranges::none_of(nest.statements, isInLanes) ||
      !nest.chooser.pick(nest.about("stream results"), {pays, !pays},
                         pays ? Decision::Kind::Fork : Decision::Kind::Form))
    return;
  for (const int index : filtered(nest.statements, isInLanes))
    nest.draft.apply(transform::Stream{nest.draft.nameOf(index)});
}

}  // namespace tunectl::search
