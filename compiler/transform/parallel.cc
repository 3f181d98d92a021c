#include <algorithm>

#include "compiler/transform/steps.h"

namespace tunectl::transform {

void parallel(const Operands& operands) {
  constexpr int64_t kMostThreads = 4096;
  model::Schedule& loop = operands.loop(operands.positional(1, 1, {"threads"})[0]).loop();
  for (const auto& [statement, row] : loop.rows) {
    for (const model::Schedule* other : model::loopsAround(operands.plan.schedule, statement)) {
      if (other->mark != model::Mark::Parallel) continue;
      operands.fail("loop " + other->rows.at(statement).name + " is parallel already");
    }
  }
  const auto threads = operands.option("threads");
  loop.mark = model::Mark::Parallel;
  loop.count = threads ? static_cast<int>(operands.number(*threads, 1, kMostThreads)) : 0;
}

}  // namespace tunectl::transform
