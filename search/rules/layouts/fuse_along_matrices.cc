// Needs neighbouring nests that share a matrix, in each of which a loop over its rows may be
// outermost. Fused along those, they load each row once.

#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

/// The arrays of two or more dimensions that a nest uses, each with a loop over its rows.
std::map<std::string, Loop> matricesOf(const Draft& draft, const Loop& nest) {
  std::map<std::string, Loop> matrices;
  for (const Motion& motion : motionsOf(draft, draft.statementsIn(nest))) {
    const Loops loops = draft.around(motion.statement);
    for (size_t depth = 0; motion.strides.size() > 1 && depth < loops.size(); ++depth) {
      if (motion.strides[0][depth] != 0)
        matrices.try_emplace(motion.access->array(), loopOf(*loops[depth], motion.statement));
    }
  }
  return matrices;
}

Verdict makeOutermost(Draft& draft, const Loop& loop) {
  const auto outer = draft.outside(loop);
  if (outer.empty()) return {};
  Chain order = {loop};
  for (const Schedule* around : outer) order.push_back(loopOf(*around, loop.statement));
  return draft.tryApply({permutation(draft, order)}, statementsOf(*outer[0]));
}

/// The second may take every other row.
Verdict fuseAtItsPace(Draft& draft, const Loop& first, const Loop& second) {
  if (fusePair(draft, first, second)) return {};
  draft.offer({transform::Stretch{draft.nameOf(second), 2}});
  return fusePair(draft, first, second);
}

}  // namespace

bool fuseAlongMatrices(Draft& draft) {
  for (size_t i = 1; i < draft.loopsInside(kRoot).size(); ++i) {
    const std::vector<Loop> nests = draft.loopsInside(kRoot);
    const auto theirs = matricesOf(draft, nests[i]);
    for (const auto& [matrix, rows] : matricesOf(draft, nests[i - 1])) {
      Draft attempt = draft;
      if (theirs.contains(matrix) && makeOutermost(attempt, rows) &&
          makeOutermost(attempt, theirs.at(matrix)) &&
          fuseAtItsPace(attempt, rows, theirs.at(matrix))) {
        draft = std::move(attempt);
        --i;
        break;
      }
    }
  }
  return true;
}

}  // namespace tunectl::search
