#include <algorithm>

#include "compiler/transform/steps.h"

namespace tunectl::transform {

void stage(const Operands& operands) {
  const std::string name = operands.word(operands.positional(1, 1, {"at"})[0]);
  const auto [index, depth] = operands.site();
  const auto loops = model::loopsAround(operands.plan.schedule, index);
  const model::Schedule& scope = *loops[std::max(depth, 1) - 1];

  bool isUsed = false;
  for (const int statement : model::statementsOf(scope)) {
    for (const model::Access& access : operands.statementAt(statement).accesses) {
      if (access.array() != name) continue;
      isUsed = !access.element->operands.empty() && !operands.plan.scop->array(name).base.empty();
      if (access.isRegular && access.isCertain) continue;
      operands.fail(operands.statementAt(statement).name + " uses '" + name +
                    "' through data or under a condition");
    }
  }
  if (!isUsed) operands.fail("the loops use no array '" + name + "' from outside the region");
  for (const model::Stage& other : operands.plan.stages) {
    const auto around = model::loopsAround(operands.plan.schedule, other.statement);
    if (other.array == name &&
        (scope.holds(other.statement) || around[std::max(other.depth, 1) - 1]->holds(index))) {
      operands.fail("'" + name + "' is staged there already");
    }
  }
  operands.plan.stages.push_back({index, name, depth});
}

}  // namespace tunectl::transform
