// Needs nothing. Statements whose rows lie further apart leave the innermost loop with no
// dependence, for vectors or for threads.

#include "search/rules/innermost.h"

namespace tunectl::search {

void orderPlainLoops(InnermostNest& nest) {
  nest.orderLoops();
  if (nest.statements.size() < 2 || nest.chain.size() < 2) return;
  const Loop& rows = nest.chain[nest.arrangement.order[nest.chain.size() - 2]];
  const int64_t offset = nest.chooser.size(nest.about("row offset"), 0, {1, 2, 4, 8});
  if (offset > 0) nest.draft.offer(staggering(nest.draft, rows, offset), nest.statements);
}

}  // namespace tunectl::search
