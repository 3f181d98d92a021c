// Needs an array whose values live within one iteration of a loop, in elements that this loop or
// one around it fills again. Only that reuse orders the iterations, and a temporary in its place
// contracts to what one of them holds.

#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

/// Whether it repeats sweeps along a line, and sets the ends between them.
bool stepsLine(const Draft& draft, const Loop& loop) {
  const auto setsEnd = [&](const Schedule& child) {
    return child.isLeaf() && writesBoundary(draft, child.statement);
  };
  return draft.outside(loop).empty() && depthOf(draft.node(loop)) == 2 &&
         std::ranges::any_of(draft.node(loop).children, setsEnd) &&
         repeatsOf(draft, draft.chainFrom(loop)) > 0;
}

/// The statement to name the loop through, if the array looks private to it. The step proves that.
std::optional<int> userOfPrivate(const Draft& draft, const ir::Array& array, const Loop& loop) {
  const size_t depth = draft.outside(loop).size() + 1;
  std::vector<int> users;
  std::set<size_t> indexing;  // Of this loop and those around it.
  std::set<size_t> spanned;   // The subscripts that move within an iteration.
  bool isRead = false;
  for (const int index : draft.statementsIn(loop)) {
    const Statement& statement = draft.statement(index);
    for (const Access& access : statement.accesses) {
      if (access.array() != array.name) continue;
      if (users.empty() && !access.isWrite) return std::nullopt;
      users.push_back(index);
      isRead = isRead || !access.isWrite;
      for (size_t level = 0; level < statement.iterators.size(); ++level) {
        for (size_t i = 0; i < access.element->operands.size(); ++i) {
          if (!mentions(access.element->operands[i], statement.iterators[level])) continue;
          level < depth ? indexing.insert(level) : spanned.insert(i);
        }
      }
    }
  }
  // What one body writes and reads, for an outer loop to overwrite, passes in a register anyway.
  const bool isRefilled =
      draft.isInnermost(loop) ? !indexing.contains(depth - 1) : indexing.size() < depth;
  // With more dimensions than loops around it, it is a field, and its time steps stay in order.
  const bool isField = !array.isTemporary && (spanned.size() > depth || stepsLine(draft, loop));
  if (!isRead || !isRefilled || isField) return std::nullopt;
  return std::ranges::max(users, {}, [&](int user) { return draft.around(user).size() > depth; });
}

}  // namespace

void expandPrivateArrays(Draft& draft) {
  for (const ir::Array& array : std::vector(draft.scop().arrays)) {
    if (array.strides.empty()) continue;
    // The deepest loops go first, since they give the smallest copies.
    for (const Loop& loop : draft.loopsBelow(kRoot)) {
      if (const auto user = userOfPrivate(draft, array, loop))
        draft.offer({transform::Expand{array.name, draft.nameOf(loopOf(draft.node(loop), *user))}});
    }
  }
}

}  // namespace tunectl::search
