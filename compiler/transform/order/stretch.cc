// for i { A }  ->  for i { A(i / 2) where i is even }, to keep pace with a loop twice as long

#include "compiler/transform/operands.h"

namespace tunectl::transform {
namespace {

void apply(const Stretch& step, Plan& plan) {
  constexpr int64_t kLargestFactor = 64;
  for (auto& [statement, row] : findLoop(plan, step.loop).loop().rows) {
    row.value = row.value.scale(checked(step.factor, 2, kLargestFactor));
    requireGentle(row.value);
  }
}

}  // namespace

const Definition<Stretch> Stretch::kDefinition(Phase::Order, "stretch(S1.i, 2)", apply,
                                               operand(&Stretch::loop), operand(&Stretch::factor));

}  // namespace tunectl::transform
