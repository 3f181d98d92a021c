// Needs relaxed floating point, and a sum whose terms read ahead of its target at constant
// distances. They become updates of their own, offset so that all read one element at a time.

#include "compiler/ir/linear.h"
#include "compiler/ir/sums.h"
#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

/// Each update stores once more, which soon costs more than the loads that it shares.
constexpr size_t kMostUpdates = 6;

using Offset = std::vector<int64_t>;

/// How many iterations of each loop lie between writing an element and the term that reads the same
/// place of some array; nothing where that is not constant.
std::optional<Offset> offsetOf(const Expr& term, const Statement& statement) {
  const std::vector<Expr>& written = statement.code[0].target->operands;
  Expr read;
  ir::visit(term, [&](const Expr& node) {
    if (node->op == Op::Element && node->operands.size() == written.size()) read = node;
  });
  if (!read) return std::nullopt;
  Offset offset(statement.depth());
  for (size_t i = 0; i < written.size(); ++i) {
    const ir::Linear place = linearize(simplify(written[i]));
    ir::Linear gap = linearize(simplify(read->operands[i]));
    gap.add(place, -1);
    if (!gap.terms.empty()) return std::nullopt;
    for (int loop = 0; loop < statement.depth(); ++loop)
      offset[loop] += gap.constant * place.coefficient(statement.iterators[loop]);
  }
  return offset;
}

Step shiftBy(const Offset& offset, const Statement& statement) {
  transform::Shift step{statement.name};
  for (size_t loop = 0; loop < offset.size(); ++loop) {
    if (offset[loop] != 0) step.delays.push_back({statement.iterators[loop], offset[loop]});
  }
  return step;
}

}  // namespace

bool splitSums(Draft& draft) {
  if (!draft.scop().relaxed) return false;
  Recipe shifts;
  for (const int index : draft.statementsIn(kRoot)) {
    const Statement statement = draft.statement(index);
    const ir::Sum sum = ir::longestSum(statement.code);
    std::multimap<Offset, int64_t> ahead;
    for (int64_t term = 0; term < std::ssize(sum.terms); ++term) {
      const std::optional<Offset> offset = offsetOf(sum.terms[term].value, statement);
      if (offset && *offset > Offset(statement.depth())) ahead.emplace(*offset, term + 1);
    }
    transform::Unsum unsum{statement.name};
    for (const auto& [offset, term] : ahead) unsum.terms.push_back(term);
    if (ahead.size() < 2 || ahead.size() > kMostUpdates || !draft.tryApply({unsum})) continue;
    auto next = ahead.begin();
    for (const Statement& update : draft.scop().statements) {
      if (update.origin.kind == model::Origin::Kind::Term && update.origin.statement == index)
        shifts.push_back(shiftBy(next++->first, update));
    }
    shifts.push_back(shiftBy(ahead.rbegin()->first, statement));
  }
  return !shifts.empty() && draft.tryApply(shifts, draft.statementsIn(kRoot));
}

}  // namespace tunectl::search
