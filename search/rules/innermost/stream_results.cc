// Needs vectors that fill rows of large arrays which the nest does not read. Stored past the
// caches, their lines need not be loaded first. By default that is where the nest's own data would
// push them out of every cache.

#include "search/rules/innermost.h"

namespace tunectl::search {
namespace {

/// What the nest writes of an array before anything reads it again. For the last stage of a
/// pipeline, that is more than one run of its own loops writes.
double bytesUnread(const InnermostNest& nest, const Family& family) {
  const Draft& draft = nest.draft;
  const double inOneRun = nest.profile.points() * family.elementSize * family.writes.size();
  const auto uses = usesOf(draft.scop(), draft.scop().running(), family.array);
  if (nest.depthOutside == 0 || !std::ranges::all_of(uses, &Access::isWrite, &model::Use::access))
    return inOneRun;
  const isl::set elements = poly::fixParameters(uses[0].access.relation.range(),
                                                likelyValues(draft.scop(), draft.target().sizes));
  return std::max(inOneRun, model::estimateVolume(elements) * family.elementSize);
}

}  // namespace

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
    bytes += bytesUnread(nest, family);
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
