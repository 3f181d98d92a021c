// Needs a loop around other loops, on whose iterator only a remainder depends, as in `a[t % 2]` or
// `if (y % 2 == 0)`. Each phase gets statements of its own, in which that is a constant.

#include <numeric>

#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

/// More would leave the later rules too little time.
constexpr int64_t kMostInPhases = 24;

int64_t periodOf(const Statement& statement, int place) {
  const auto followsOnlyIt = [&](const Expr& dividend) {
    return std::ranges::all_of(indices(statement.depth()), [&](int other) {
      return mentions(dividend, statement.iterators[other]) == (other == place);
    });
  };
  int64_t period = 1;
  visitExpressions(statement.code, [&](const Expr& node) {
    if (node->type == ir::Scalar::Index && (node->op == Op::Remainder || node->op == Op::Modulo) &&
        node->operands[1]->op == Op::Integer && followsOnlyIt(node->operands[0]))
      period = std::lcm(period, std::min<int64_t>(node->operands[1]->value, kMostInPhases));
  });
  if (!statement.domain.involves_locals()) return period;
  const auto [stride, offset] = poly::strideOf(statement.domain, place);
  return poly::involves(offset, 0, statement.depth()) ? period : std::lcm(period, stride);
}

bool separateOne(Draft& draft, std::set<std::string>& tried) {
  return std::ranges::any_of(draft.loopsBelow(kRoot), [&](const Loop& loop) {
    const std::vector<int> statements = draft.statementsIn(loop);
    if (draft.isInnermost(loop) ||
        !tried.insert(draft.nameOf(statements[0]) + "." + loop.name).second)
      return false;
    int64_t period = 1;
    for (const int index : statements) {
      const int64_t own =
          periodOf(draft.statement(index), static_cast<int>(draft.outside(loop).size()));
      period = std::min(std::lcm(period, own), kMostInPhases);
    }
    const auto isOverRow = [&](const Loop& inner) { return !isShort(draft, inner); };
    return period > 1 && period <= transform::Phases::kLongestPeriod &&
           period * std::ssize(statements) <= kMostInPhases &&
           std::ranges::any_of(draft.loopsInside(loop), isOverRow) &&
           draft.tryApply({transform::Phases{draft.nameOf(loop), period}});
  });
}

}  // namespace

void separatePhases(Draft& draft) {
  std::set<std::string> tried;
  while (separateOne(draft, tried)) continue;
}

}  // namespace tunectl::search
