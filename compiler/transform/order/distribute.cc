// for i { A; B }  ->  for i { A }  for i { B }

#include "compiler/transform/operands.h"

namespace tunectl::transform {
namespace {

void apply(const Distribute& step, Plan& plan) {
  std::map<int, size_t> groupOf;
  for (size_t group = 0; group < step.groups.size(); ++group) {
    for (const std::string& name : step.groups[group]) {
      if (!groupOf.emplace(findStatement(plan, name), group).second)
        refuse("{} is named twice", name);
    }
  }
  const std::string& name = step.groups.at(0).at(0);
  const int first = findStatement(plan, name);
  const auto around = plan.around(first);
  if (around.empty()) refuse("{} is in no loop", name);
  const LoopRef split =
      findLoop(plan, {name, step.at.value_or(around[0]->rows.at(first).name)}, true);
  for (const auto& [statement, group] : groupOf) {
    if (!split.loop().holds(statement))
      refuse("{} is not in that loop", plan.statement(statement).name);
  }

  // A statement that is not named stays with the one before it.
  std::vector<std::set<int>> groups(step.groups.size());
  size_t current = 0;
  for (const int statement : statementsOf(split.loop())) {
    if (groupOf.contains(statement)) current = groupOf[statement];
    groups[current].insert(statement);
  }
  const auto loops =
      mapped(groups, [&](const auto& group) { return restrictTo(split.loop(), group); });
  auto& siblings = split.parent().children;
  siblings.insert(siblings.erase(split.place()), loops.begin(), loops.end());
}

}  // namespace

const Definition<Distribute> Distribute::kDefinition(Phase::Order, "distribute(S0, S1 + S2, at=j)",
                                                     apply, operands(&Distribute::groups, 2),
                                                     option("at", &Distribute::at));

}  // namespace tunectl::transform
