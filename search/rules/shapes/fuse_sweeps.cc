// Needs neighbouring loops of equal depth, short ones aside, between which dependences reach a
// small distance. Fused, they pass their data on while those are near.

#include "search/rules/rules.h"

namespace tunectl::search {

bool fuseSweeps(Draft& draft, const Loop& nest) {
  Memo memo;
  Tuning usual{draft, Chooser(), draft.statementsIn(nest), memo};
  unrollShortLoops(usual);
  draft = usual.draft;
  fuseInside(draft, nest);
  return true;
}

}  // namespace tunectl::search
