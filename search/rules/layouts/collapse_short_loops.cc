// Needs an innermost loop of constant length that, with the loop around it, walks through all its
// arrays in order. As one loop, they fill vectors.

#include "search/rules/rules.h"

namespace tunectl::search {

bool collapseShortLoops(Draft& draft) {
  const size_t before = draft.steps().size();
  for (const int index : draft.statementsIn(kRoot)) {
    if (draft.around(index).size() < 2) continue;
    const Loop loop = loopOf(*draft.around(index).back(), index);
    Draft flat = draft;
    if (!flat.tryApply({transform::Collapse{draft.nameOf(loop)}})) continue;
    const auto divides = [](const Expr& node) { return node->op == Op::FloorDivide; };
    const auto recoversIterators = [&](int one) {
      const Statement& statement = flat.statement(one);
      return statement.origin.kind != model::Origin::Kind::Border && anyOf(statement.code, divides);
    };
    if (std::ranges::none_of(draft.statementsIn(loop), recoversIterators)) draft = std::move(flat);
  }
  return draft.steps().size() > before;
}

}  // namespace tunectl::search
