// Needs a matrix that the loops pass over several times. It gets a copy in each cache tile, laid
// out for the lanes: by default where they would gather, and by choice where a stencil sweeps it.

#include "compiler/analysis/regions.h"
#include "search/rules/innermost.h"

namespace tunectl::search {

void stageArrays(InnermostNest& nest) {
  NameSet worthy;
  NameSet possible;
  for (const Family& family : nest.profile.families) {
    const bool isStencil = family.reads.size() + family.writes.size() > 2;
    if (loopToStageFor(nest.profile, family, nest.tile)) worthy.insert(family.array);
    if (family.canBeStaged() && (isStencil || nest.chooser.isRandom()))
      possible.insert(family.array);
  }
  const NameSet& arrays = worthy.empty() ? possible : worthy;
  if (arrays.empty() || !nest.chooser.flag(nest.about("stage"), !worthy.empty())) return;
  const int main = nest.chain[0].statement;
  const size_t tiles = analysis::tileDepthOf(nest.draft.plan(), main);
  const size_t depth = std::max(tiles, nest.depthOutside) - nest.depthOutside;
  for (const std::string& array : arrays)
    nest.draft.offer({transform::Stage{array, nest.siteAt(main, depth)}});
}

}  // namespace tunectl::search
