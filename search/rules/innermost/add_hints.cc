// Needs nothing. A processor's own prefetcher starts afresh at each page of each row, so a tile
// that walks many long rows from memory asks for them itself. Otherwise only trials ask for hints.

#include "search/rules/innermost.h"

namespace tunectl::search {
namespace {

/// In iterations of the innermost loop; 0 for none.
int64_t usualDistance(const InnermostNest& nest) {
  const Target& target = nest.draft.target();
  const RegisterTile& tile = nest.tile;
  if (!target.usesIoub || nest.wave || tile.streams <= target.machine.streamsFromMemory ||
      tile.sizeAlong(tile.jam == tile.inner ? tile.vector : tile.jam) <= 2 ||
      !streamsFromAfar(nest.profile, target.machine))
    return 0;
  const int64_t step = tile.sizeAlong(tile.inner) * nest.profile.widestValue;
  // Within a line, each iteration would ask for the same again.
  return 2 * step < target.machine.lineBytes
             ? 0
             : std::max<int64_t>(2, target.machine.bytesAhead / step);
}

}  // namespace

void addHints(InnermostNest& nest) {
  const int64_t distance =
      nest.chooser.hint(nest.about("prefetch"), {2, 4, 8, 16, 32, 64}, usualDistance(nest));
  const int64_t copies = nest.chooser.hint(nest.about("unroll"), {2, 4});
  for (const int index : nest.statements) {
    if (distance > 0) nest.draft.apply(transform::Prefetch{nest.draft.nameOf(index), distance});
    if (copies > 0) nest.draft.apply(transform::Pragma{nest.draft.nameOf(index), copies});
  }
}

}  // namespace tunectl::search
