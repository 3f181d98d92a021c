// Needs a loop that only counts blocks of a loop inside it. Without those, the nest is open to
// every other rule, and gets tiles that suit this machine.

#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

/// Whether `collapse` or `join` takes it. Replay would put a `join` first.
bool isForShortLoops(const Draft& draft, const Loop& loop) {
  const Chain chain = draft.chainFrom(loop);
  if (chain.size() == 2 && isShort(draft, chain[1])) return true;
  double instances = draft.instancesOf(chain[0].statement);
  for (const Schedule* outer : draft.outside(loop))
    instances /= static_cast<double>(draft.extentOf(loopOf(*outer, chain[0].statement)));
  return instances <= transform::Join::kMostParts;
}

/// A sum that is loaded and stored for each block may as well stay in its element.
bool unblockWithSums(Draft& draft, const Loop& loop) {
  const std::vector<int> statements = draft.statementsIn(loop);
  const Loop deepest = draft.chainFrom(loop)[0];
  Recipe steps;
  for (const int index : statements) {
    for (const Access& access : draft.statement(index).accesses) {
      const ir::Array& array = draft.scop().array(access.array());
      if (!access.isWrite && array.origin == ir::Array::Origin::Privatized &&
          index == statements.back())
        steps.emplace_back(transform::Store{draft.nameOf(index), array.standsFor});
    }
  }
  if (steps.empty()) return false;
  steps.emplace_back(transform::Unblock{draft.nameOf(deepest)});
  return static_cast<bool>(draft.tryApply(steps));
}

bool unblockOne(Draft& draft) {
  return std::ranges::any_of(draft.loopsBelow(kRoot), [&](const Loop& loop) {
    // A `join` keeps the name of its first statement.
    const Loop first = loopOf(draft.node(loop), draft.statementsIn(loop)[0]);
    return !draft.isInnermost(loop) && !isForShortLoops(draft, loop) &&
           (draft.tryApply({transform::Unblock{draft.nameOf(first)}}) ||
            unblockWithSums(draft, loop));
  });
}

}  // namespace

void unblockLoops(Draft& draft) {
  while (unblockOne(draft)) continue;
}

}  // namespace tunectl::search
