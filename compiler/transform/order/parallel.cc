// for i { A }  ->  for i, shared among threads { A }

#include "compiler/transform/operands.h"

namespace tunectl::transform {
namespace {

void spell(Spelling& spelling, Parallel& step) {
  spelling.operand(step.loop);
  spelling.option("threads", step.threads);
}

void apply(const Parallel& step, model::Plan& plan) {
  constexpr int64_t kMostThreads = 4096;
  model::Schedule& loop = findLoop(plan, step.loop).loop();
  for (const auto& [statement, row] : loop.rows) {
    for (const model::Schedule* other : model::loopsAround(plan.schedule, statement)) {
      if (!other->isThreaded) continue;
      refuse("loop " + other->rows.at(statement).name + " is parallel already");
    }
  }
  loop.isThreaded = true;
  loop.count = step.threads ? checked(*step.threads, 1, kMostThreads) : 0;
}

}  // namespace

const Definition<Parallel> Parallel::kDefinition = {
    {"parallel", Phase::Order, "parallel(S0.i, threads=4)"}, spell, apply};

}  // namespace tunectl::transform
