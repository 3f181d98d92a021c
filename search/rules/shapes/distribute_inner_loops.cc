// Needs an inner loop with several cycles of dependences. Each can then take its own order.

#include "search/rules/rules.h"

namespace tunectl::search {

bool distributeInnerLoops(Draft& draft, const Loop& nest) {
  distributeInside(draft, nest, draft.statementsIn(nest));
  return true;
}

}  // namespace tunectl::search
