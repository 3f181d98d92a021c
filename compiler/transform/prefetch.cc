#include "compiler/transform/steps.h"

namespace tunectl::transform {

void prefetch(const Operands& operands) {
  constexpr int64_t kFarthest = 4096;
  const auto arguments = operands.positional(2, 2);
  const int statement = operands.statement(operands.word(arguments[0]));
  if (model::loopsAround(operands.plan.schedule, statement).empty())
    operands.fail(operands.statementAt(statement).name + " is in no loop");
  operands.plan.prefetches[statement] =
      static_cast<int>(operands.number(arguments[1], 1, kFarthest));
}

}  // namespace tunectl::transform
