// Needs relaxed floating point, and a divisor that an innermost loop leaves alone.

#include "search/rules/rules.h"

namespace tunectl::search {

void hoistReciprocals(Draft& draft) {
  if (!draft.scop().relaxed) return;
  for (const int index : draft.statementsIn(kRoot))
    draft.offer({transform::Reciprocal{{draft.nameOf(index)}}});
}

}  // namespace tunectl::search
