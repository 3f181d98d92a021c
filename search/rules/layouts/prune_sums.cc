// Needs a loop that repeats sweeps, each with a sum that must keep its order, such as a residual,
// and of which only the last is kept. The other sweeps then have no chain, and may be interleaved.

#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

/// With fewer, the last sweep is too much of the whole to repay a second copy of the code.
constexpr int64_t kFewestSweeps = 4;

bool hasOrderedSum(const Draft& draft, int index) {
  return std::ranges::any_of(draft.statement(index).accesses, [&](const Access& access) {
    return access.isWrite && !access.fold && access.rank() == 1 &&
           draft.statement(index).depth() > 1 &&
           draft.scop().array(access.array()).origin == ir::Array::Origin::Privatized;
  });
}

}  // namespace

bool pruneSums(Draft& draft) {
  const size_t before = draft.steps().size();
  for (const Loop& nest : draft.loopsInside(kRoot)) {
    const auto sums = [&](int index) { return hasOrderedSum(draft, index); };
    if (repeatsOf(draft, draft.chainFrom(nest)) > 0 && draft.extentOf(nest) >= kFewestSweeps &&
        std::ranges::any_of(draft.statementsIn(nest), sums))
      draft.offer({transform::Prune{draft.nameOf(nest)}});
  }
  return draft.steps().size() > before;
}

}  // namespace tunectl::search
