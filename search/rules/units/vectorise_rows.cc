// Needs an innermost loop with no dependence, along which every access stays in its row. A compiler
// would run it in vectors, so the offsets that allow this must be seen to gain.

#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

void vectoriseInside(Draft& draft, const Loop& loop) {
  for (const Loop& inner : draft.loopsInside(loop)) vectoriseInside(draft, inner);
  if (!draft.isInnermost(loop) || draft.node(loop).isThreaded) return;
  int widest = 1;
  for (const Motion& motion : motionsOf(draft, draft.statementsIn(loop))) {
    // One with fewer iterators runs once in the loop.
    const bool runsAlong =
        draft.statement(motion.statement).depth() == draft.statement(loop.statement).depth();
    if (runsAlong && motion.changesRowAlong(draft.outside(loop).size())) return;
    widest = std::max(widest, sizeOf(motion.access->element->type));
  }
  draft.offer({transform::Vector{draft.nameOf(loop), draft.target().machine.vectorBytes / widest}},
              draft.statementsIn(loop));
}

}  // namespace

void vectoriseRows(Tuning& tuning) {
  for (const Loop& nest : tuning.nests()) vectoriseInside(tuning.draft, nest);
}

}  // namespace tunectl::search
