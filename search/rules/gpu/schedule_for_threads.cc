// Needs a nest that isl can reorder. Its order keeps statements together for the cache's sake.
// Apart again, each has all its free loops to spread over threads.

#include "search/rules/rules.h"

namespace tunectl::search {

bool scheduleForThreads(Draft& draft, const Loop& nest) {
  const std::vector<int> statements = draft.statementsIn(nest);
  if (!scheduleWithIsl(draft, nest)) return false;
  for (const Loop& scheduled : draft.nestsOf(statements)) distributeInnerLoops(draft, scheduled);
  return true;
}

}  // namespace tunectl::search
