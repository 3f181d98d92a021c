// Needs an array that is worth staging. A stage is small only if every loop is tiled, from the one
// that repays it inwards.

#include "search/rules/innermost.h"

namespace tunectl::search {

void tileForStages(InnermostNest& nest) {
  constexpr int64_t kRun = 1536;   // Lanes that lag lose an edge at each end of the innermost loop.
  constexpr int64_t kSweeps = 32;  // With as many rows, such a stage about fills a second cache.
  const int loops = std::ssize(nest.chain);
  int first = loops;
  for (const Family& family : nest.profile.families)
    first = std::min(first, loopToStageFor(nest.profile, family, nest.tile).value_or(loops));
  if (nest.isOrdered() || first == loops) return;
  Cuts cuts;
  for (int loop = first; loop < loops; ++loop) {
    const int64_t usual =
        roundedUp(loop == nest.tile.inner ? kRun : kSweeps, nest.tile.sizeAlong(loop));
    // A skewed loop has more values than one run of it takes.
    nest.askCut("staged tile", loop, usual, 2 * nest.profile.loops[loop].extent, cuts);
  }
  nest.orderLoops();
  nest.cut(cuts, first);
}

}  // namespace tunectl::search
