// Steps that change the values of one loop and leave the tree as it is.

#include "compiler/transform/steps.h"

namespace tunectl::transform {
namespace {

constexpr int64_t kLargestShift = 1'000'000;
constexpr int64_t kLargestSkew = 1024;

}  // namespace

void shift(const Operands& operands) {
  const int statement = operands.subject();
  for (const Argument& argument : operands.arguments()) {
    isl::aff& value = operands.loop(statement, argument.key).loop().rows.at(statement).value;
    value = value.add_constant(operands.number(argument, -kLargestShift, kLargestShift));
  }
}

void skew(const Operands& operands) {
  const auto arguments = operands.positional(2, 2);
  const LoopRef skewed = operands.loop(arguments[0]);
  if (arguments[1].terms.empty() || arguments[1].constant != 0) operands.fail("expected loops");
  for (const Term& term : arguments[1].terms) {
    const LoopRef by = operands.loop(skewed.statement, term.word);
    if (by.depth() == skewed.depth()) operands.fail("a loop cannot be skewed by itself");
    if (std::abs(term.factor) > kLargestSkew) operands.fail("factors go up to 1024");
    operands.requirePerfect(skewed, by);
    for (auto& [statement, row] : skewed.loop().rows) {
      row.value = row.value.add(by.loop().rows.at(statement).value.scale(term.factor));
      operands.requireGentle(row.value);
    }
  }
}

void reverse(const Operands& operands) {
  for (auto& [statement, row] : operands.loop(operands.positional(1, 1)[0]).loop().rows) {
    row.value = row.value.neg();
  }
}

}  // namespace tunectl::transform
