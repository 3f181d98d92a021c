// Needs an outermost loop with several cycles of dependences. Each becomes a unit of its own.

#include "search/rules/rules.h"

namespace tunectl::search {

bool distributeNests(Draft& draft) {
  for (const Loop& nest : draft.loopsInside(kRoot)) distributeLoop(draft, nest);
  return true;
}

}  // namespace tunectl::search
