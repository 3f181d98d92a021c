// Needs nothing. No model knows when prefetching or unrolling pays, so only trials ask for them.

#include "search/rules/innermost.h"

namespace tunectl::search {

void addHints(InnermostNest& nest) {
  const int64_t distance = nest.chooser.hint(nest.about("prefetch"), {2, 4, 8, 16, 32, 64});
  const int64_t copies = nest.chooser.hint(nest.about("unroll"), {2, 4});
  for (const int index : nest.statements) {
    if (distance > 0) nest.draft.apply(transform::Prefetch{nest.draft.nameOf(index), distance});
    if (copies > 0) nest.draft.apply(transform::Pragma{nest.draft.nameOf(index), copies});
  }
}

}  // namespace tunectl::search
