// Needs the short loops of a filter that reads or writes a work array. As one statement, it keeps
// its sum in a register, and stores once into the ring of rows that the array may become.

#include "search/rules/rules.h"

namespace tunectl::search {

void joinFilters(Draft& draft) {
  const auto isOfWorkArray = [&](const Motion& motion) {
    return draft.scop().array(motion.access->array()).isConfined;
  };
  for (const Loop& loop : bodiesIn(draft, kRoot)) {
    if (!draft.isInnermost(loop) &&
        std::ranges::any_of(motionsOf(draft, draft.statementsIn(loop)), isOfWorkArray))
      draft.offer({transform::Join{draft.nameOf(loop)}});
  }
}

}  // namespace tunectl::search
