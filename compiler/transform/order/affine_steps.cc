// Steps that change the values of one loop and leave the tree as it is.

#include "compiler/transform/operands.h"

namespace tunectl::transform {
namespace {

constexpr int64_t kLargestShift = 1'000'000;
constexpr int64_t kLargestSkew = 1024;

void apply(const Shift& step, Plan& plan) {
  for (const Amount& delay : step.delays) {
    const LoopRef shifted = findLoop(plan, {step.statement, delay.loop});
    isl::aff& value = shifted.loop().rows.at(shifted.statement).value;
    value = value.add_constant(checked(delay.value, -kLargestShift, kLargestShift));
  }
}

void apply(const Skew& step, Plan& plan) {
  const LoopRef skewed = findLoop(plan, step.loop);
  if (step.by.terms.empty() || step.by.constant != 0) refuse("expected loops");
  for (const Term& term : step.by.terms) {
    const LoopRef by = findLoop(plan, {step.loop.statement, term.word});
    if (by.depth() == skewed.depth()) refuse("a loop cannot be skewed by itself");
    if (std::abs(term.factor) > kLargestSkew) refuse("factors go up to 1024");
    requirePerfect(skewed, by);
    for (auto& [statement, row] : skewed.loop().rows) {
      row.value = row.value.add(by.loop().rows.at(statement).value.scale(term.factor));
      requireGentle(row.value);
    }
  }
}

void apply(const Reverse& step, Plan& plan) {
  for (auto& [statement, row] : findLoop(plan, step.loop).loop().rows) row.value = row.value.neg();
}

}  // namespace

const Definition<Shift> Shift::kDefinition(Phase::Order, "shift(S1: i=1, j=2)", apply,
                                           subject(&Shift::statement), operands(&Shift::delays));

const Definition<Skew> Skew::kDefinition(Phase::Order, "skew(S0.j, 2t + i)", apply,
                                         operand(&Skew::loop), operand(&Skew::by));

const Definition<Reverse> Reverse::kDefinition(Phase::Order, "reverse(S0.i)", apply,
                                               operand(&Reverse::loop));

}  // namespace tunectl::transform
