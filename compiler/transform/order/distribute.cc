// for i { A; B }  ->  for i { A }  for i { B }

#include <algorithm>

#include "compiler/transform/operands.h"

namespace tunectl::transform {
namespace {

void spell(Spelling& spelling, Distribute& step) {
  spelling.operands(step.groups, 2);
  spelling.option("at", step.at);
}

void apply(const Distribute& step, model::Plan& plan) {
  std::map<int, size_t> groupOf;
  for (size_t group = 0; group < step.groups.size(); ++group) {
    for (const std::string& name : step.groups[group]) {
      if (!groupOf.emplace(findStatement(plan, name), group).second)
        refuse(name + " is named twice");
    }
  }
  const std::string& name = step.groups.at(0).at(0);
  const int first = findStatement(plan, name);
  const auto around = model::loopsAround(plan.schedule, first);
  if (around.empty()) refuse(name + " is in no loop");
  const LoopRef split =
      findLoop(plan, {name, step.at.value_or(around[0]->rows.at(first).name)}, true);
  for (const auto& [statement, group] : groupOf) {
    if (split.loop().holds(statement)) continue;
    refuse(statementAt(plan, statement).name + " is not in that loop");
  }

  // A statement that is not named stays with the one before it.
  std::vector<std::set<int>> groups(step.groups.size());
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

}  // namespace

const Definition<Distribute> Distribute::kDefinition = {
    {"distribute", Phase::Order, "distribute(S0, S1 + S2, at=j)"}, spell, apply};

}  // namespace tunectl::transform
