// Needs a statement, or the body of a window, that computes on bytes and stays within 16 bits.

#include "search/rules/rules.h"

namespace tunectl::search {

void narrowValues(Draft& draft) {
  const auto isSmall = [](const ir::Array& array) { return sizeOf(array.element) <= 2; };
  if (std::ranges::none_of(draft.scop().arrays, isSmall)) return;
  // A sum has a known range only once its loops are unrolled.
  for (const Loop& loop : bodiesIn(draft, kRoot)) {
    const std::string first = draft.nameOf(draft.statementsIn(loop)[0]);
    draft.offer({transform::Join{draft.nameOf(loop)}, transform::Narrow{first}});
  }
  for (const int index : draft.scop().running())
    draft.offer({transform::Narrow{draft.nameOf(index)}});
}

}  // namespace tunectl::search
