// Needs a short innermost loop, such as one over a filter. It becomes part of its statement.

#include "search/rules/rules.h"

namespace tunectl::search {

void unrollShortLoops(Tuning& tuning) {
  for (const Loop& nest : tuning.nests()) {
    for (const Loop& loop : tuning.draft.loopsBelow(nest)) {
      if (isShort(tuning.draft, loop) && tuning.chooser.flag(tuning.about(loop, "unroll"), true))
        tuning.draft.apply(transform::Unroll{tuning.draft.nameOf(loop)});
    }
  }
}

}  // namespace tunectl::search
