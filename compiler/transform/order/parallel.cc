// for i { A }  ->  for i, shared among threads { A }

#include "compiler/transform/operands.h"

namespace tunectl::transform {
namespace {

void apply(const Parallel& step, Plan& plan) {
  constexpr int64_t kMostThreads = 4096;
  Schedule& loop = findLoop(plan, step.loop).loop();
  for (const auto& [statement, row] : loop.rows) {
    for (const Schedule* other : plan.around(statement)) {
      if (other->isThreaded) refuse("loop {} is parallel already", other->rows.at(statement).name);
    }
  }
  loop.isThreaded = true;
  loop.count = step.threads ? checked(*step.threads, 1, kMostThreads) : 0;
}

}  // namespace

const Definition<Parallel> Parallel::kDefinition(Phase::Order, "parallel(S0.i, threads=4)", apply,
                                                 operand(&Parallel::loop),
                                                 option("threads", &Parallel::threads));

}  // namespace tunectl::transform
