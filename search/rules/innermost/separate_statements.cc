// Needs several statements. They may part again for the innermost loops, or trail each other there.

#include "search/rules/innermost.h"

namespace tunectl::search {

namespace {

/// Whether one statement loads what another stores, but from another place in the row.
bool reloadsAtAnOffset(const Profile& profile) {
  return std::ranges::any_of(profile.families, [](const Family& family) {
    std::set<int64_t> columns;
    for (const auto* all : {&family.reads, &family.writes}) {
      for (const Offsets& one : *all) columns.insert(one.empty() ? 0 : one.back());
    }
    return !family.writes.empty() && columns.size() > 1;
  });
}

}  // namespace

void separateStatements(InnermostNest& nest) {
  if (nest.statements.size() < 2 || (nest.wave && nest.wave->meshes)) return;
  Draft& draft = nest.draft;
  const bool isFused = std::ranges::any_of(nest.statements, [&](int index) {
    return !shareSweep(draft, nest.chain[0].statement, index);
  });
  // Vectors that one sweep has just stored are slow for the next to load at another offset.
  // But to part a nest's only loop would undo its layout.
  const bool parts = isFused && reloadsAtAnOffset(nest.profile) &&
                     nest.tile.vector == nest.tile.inner &&
                     nest.depthOutside + nest.chain.size() > 1;
  const size_t loops = nest.chooser.pick(nest.about("separate"), {parts ? 1 : 0, 0, 1, 2});
  if (loops > 0 && loops <= nest.chain.size()) {
    return distributeLoop(draft, nest.chain[nest.arrangement.order[nest.chain.size() - loops]],
                          isFused ? Bodies::KeepSweeps : Bodies::Split);
  }
  // Most stop one short of whole vectors, since fusion has mostly shifted by one.
  const int64_t offset = nest.chooser.size(nest.about("offset"), 0, {1, 2, 4, 5, 7, 15, 31, 63});
  if (offset > 0)
    draft.offer(staggering(draft, nest.chain[nest.tile.inner], offset), nest.statements);
}

}  // namespace tunectl::search
