// for j { for j.v { a[8j + j.v] } }
//   ->  phase = &a[0] % 8; for j { for j.v { a[8j + j.v - phase] } }

#include "compiler/model/alignment.h"
#include "compiler/transform/operands.h"

namespace tunectl::transform {
namespace {

void apply(const Align& step, Plan& plan) {
  const int statement = findStatement(plan, step.statement);
  if (const std::string obstacle = obstacleToAligning(plan, statement); !obstacle.empty())
    refuse("{} {}", step.statement, obstacle);
  plan.hints[statement].aligns = true;
}

}  // namespace

const Definition<Align> Align::kDefinition(Phase::Target, "align(S0)", apply,
                                           operand(&Align::statement));

}  // namespace tunectl::transform
