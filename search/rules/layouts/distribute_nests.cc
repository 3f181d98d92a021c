// Needs an outermost loop with several cycles of dependences. Each becomes a unit of its own.

#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

/// Whether all the inner loops stay together, and no nearer to being perfectly nested.
bool onlyShedsScalars(const Draft& whole, const Draft& parted, const Loop& nest) {
  const auto holdsLoops = [&](const Loop& part) { return !parted.isInnermost(part); };
  const std::vector<Loop> parts = filtered(parted.nestsOf(whole.statementsIn(nest)), holdsLoops);
  return parts.size() == 1 && parted.chainFrom(parts[0]).size() == whole.chainFrom(nest).size() &&
         parted.loopsInside(parted.chainFrom(parts[0]).back()).size() > 1 &&
         !isFree(parted, parts[0], parts[0]);
}

}  // namespace

bool distributeNests(Draft& draft) {
  for (const Loop& nest : draft.loopsInside(kRoot)) {
    Draft parted = draft;
    distributeLoop(parted, nest);
    if (!onlyShedsScalars(draft, parted, nest)) draft = std::move(parted);
  }
  return true;
}

}  // namespace tunectl::search
