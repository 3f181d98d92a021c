// Needs nothing. A processor's own prefetcher starts afresh at each page of each row, so a tile
// that walks many rows from memory asks for them itself. Otherwise only trials ask for hints.

#include "search/rules/innermost.h"

namespace tunectl::search {
namespace {

/// The planes that a stencil reaches into. It meets a new row in each.
double planesOf(const Family& family) {
  constexpr ptrdiff_t kWithinPlane = 2;
  std::set<Offsets> planes;
  for (const Offsets& one : family.reads) {
    if (std::ssize(one) > kWithinPlane) planes.emplace(one.begin(), one.end() - kWithinPlane);
  }
  return static_cast<double>(planes.size());
}

bool walksManyRows(const InnermostNest& nest) {
  const double most = nest.draft.target().machine.streamsFromMemory;
  const RegisterTile& tile = nest.tile;
  const auto isDeep = [&](const Family& family) {
    return family.streamsAlong(tile.inner) && planesOf(family) > most;
  };
  const int64_t rowsOfTile = tile.sizeAlong(tile.jam == tile.inner ? tile.vector : tile.jam);
  return std::ranges::any_of(nest.profile.families, isDeep) ||
         (!nest.wave && tile.streams > most && rowsOfTile > 2);
}

/// In iterations of the innermost loop; 0 for none.
int64_t usualDistance(const InnermostNest& nest) {
  const Target& target = nest.draft.target();
  // Behind the chain of a sum, a processor cannot run ahead to its next loads.
  const bool waits =
      nest.tile.vector == nest.tile.inner && nest.profile.loops[nest.tile.inner].chains;
  if (!target.usesIoub || !(waits || walksManyRows(nest)) ||
      !streamsFromAfar(nest.profile, target.machine))
    return 0;
  const int64_t step = nest.tile.sizeAlong(nest.tile.inner) * nest.profile.widestValue;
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
