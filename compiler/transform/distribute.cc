// for i { A; B }  ->  for i { A }  for i { B }

#include <algorithm>

#include "compiler/transform/steps.h"

namespace tunectl::transform {

void distribute(const Operands& operands) {
  const auto arguments = operands.positional(2, SIZE_MAX, {"at"});
  std::map<int, size_t> groupOf;
  for (size_t group = 0; group < arguments.size(); ++group) {
    if (arguments[group].terms.empty()) operands.fail("expected statements");
    for (const Term& term : arguments[group].terms) {
      if (!groupOf.emplace(operands.statement(term.word), group).second) {
        operands.fail(term.word + " is named twice");
      }
    }
  }
  const int first = operands.statement(arguments[0].terms[0].word);
  const auto around = model::loopsAround(operands.plan.schedule, first);
  if (around.empty()) operands.fail(operands.statementAt(first).name + " is in no loop");
  const auto at = operands.option("at");
  const LoopRef split =
      operands.loop(first, at ? operands.word(*at) : around[0]->rows.at(first).name, true);
  for (const auto& [statement, group] : groupOf) {
    if (split.loop().holds(statement)) continue;
    operands.fail(operands.statementAt(statement).name + " is not in that loop");
  }

  // A statement that is not named stays with the one before it.
  std::vector<std::set<int>> groups(arguments.size());
  size_t current = 0;
  for (const int statement : model::statementsOf(split.loop())) {
    if (groupOf.contains(statement)) current = groupOf[statement];
    groups[current].insert(statement);
  }
  std::vector<model::Schedule> loops;
  for (const auto& group : groups) loops.push_back(model::restrictTo(split.loop(), group));
  auto& siblings = split.parent().children;
  siblings.insert(siblings.erase(split.place()), loops.begin(), loops.end());
}

}  // namespace tunectl::transform
