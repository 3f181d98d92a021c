// Needs a short innermost loop, such as one over a filter. It becomes part of its statement, unless
// it fills whole vectors, as the rows of a small block do.

#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

/// A cube of five. More take compilers too long to be tried first.
constexpr int64_t kUsualCopies = 125;

/// Of its deepest statement, once it is unrolled.
int64_t copiesOf(const Draft& draft, const Loop& loop) {
  int64_t copies = draft.extentOf(loop);
  for (const Schedule* around : draft.around(draft.deepestIn(draft.node(loop))))
    copies *= around->isInRegisterTile() ? around->count : 1;
  return copies;
}

bool fillsVectors(const Draft& draft, const Loop& loop) {
  constexpr int kLeastVectorBytes = 32;
  const size_t depth = draft.outside(loop).size();
  const std::vector<int> statements = draft.statementsIn(loop);
  const int widest = std::ranges::max(
      mapped(statements, [&](int index) { return widestValue(draft.statement(index)); }));
  return draft.extentOf(loop) * widest % kLeastVectorBytes == 0 && isFree(draft, loop, loop) &&
         std::ranges::none_of(motionsOf(draft, statements), [&](const Motion& motion) {
           return motion.access->isWrite && motion.changesRowAlong(depth);
         });
}

}  // namespace

void unrollShortLoops(Tuning& tuning) {
  Draft& draft = tuning.draft;
  std::optional<bool> keepsRows;
  for (const Loop& nest : tuning.nests()) {
    for (const Loop& loop : draft.loopsBelow(nest)) {
      if (!isShort(draft, loop)) continue;
      const bool isRow = fillsVectors(draft, loop);
      if (isRow && !keepsRows)
        keepsRows = tuning.chooser.pick({"", "short rows"}, {1, 0}, Decision::Kind::Fork) == 1;
      if (!(isRow && *keepsRows) &&
          tuning.chooser.flag(tuning.about(loop, "unroll"), copiesOf(draft, loop) <= kUsualCopies))
        draft.apply(transform::Unroll{draft.nameOf(loop)});
    }
  }
}

}  // namespace tunectl::search
