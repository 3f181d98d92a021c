// Steps that change neither the order of instances nor where their values lie.

#include <algorithm>

#include "compiler/transform/steps.h"

namespace tunectl::transform {
namespace {

model::Hints& hintsOf(const Operands& operands, const Argument& name) {
  const int statement = operands.statement(operands.word(name));
  if (model::loopsAround(operands.plan.schedule, statement).empty())
    operands.fail(operands.statementAt(statement).name + " is in no loop");
  return operands.plan.hints[statement];
}

}  // namespace

void prefetch(const Operands& operands) {
  constexpr int64_t kFarthest = 4096;
  const auto arguments = operands.positional(2, 2);
  hintsOf(operands, arguments[0]).prefetch =
      static_cast<int>(operands.number(arguments[1], 1, kFarthest));
}

void threshold(const Operands& operands) {
  constexpr int64_t kMostWork = 1'000'000;
  const auto arguments = operands.positional(2, 2);
  operands.statement(operands.word(arguments[0]));
  operands.plan.leastWork = operands.number(arguments[1], 1, kMostWork);
}

void target(const Operands& operands) {
  const std::string name = operands.word(operands.positional(1, 1)[0]);
  const auto* word = std::ranges::find(kTargetWords, name);
  if (word == kTargetWords.end())
    operands.fail("expected avx512, avx2, avx or build, not '" + name + "'");
  operands.plan.target = static_cast<model::InstructionSet>(word - kTargetWords.begin());
}

void pragma(const Operands& operands) {
  constexpr int64_t kMostCopies = 16;
  const auto arguments = operands.positional(1, 1, {"unroll"});
  const auto copies = operands.option("unroll");
  if (!copies) operands.fail("it names no option");
  hintsOf(operands, arguments[0]).unroll =
      static_cast<int>(operands.number(*copies, 1, kMostCopies));
}

}  // namespace tunectl::transform
