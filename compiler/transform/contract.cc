// contract(S0: none, left); contract(S0: right, left, last=8, at=k)

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "compiler/model/fusing.h"
#include "compiler/transform/steps.h"

namespace tunectl::transform {
namespace {

using model::Fuses;

/// How many levels the step speaks for: all, or those below a group of `last` iterations.
int levelsOf(const Operands& operands) {
  const auto last = operands.option("last");
  if (last.has_value() != operands.option("at").has_value())
    operands.fail("'last' and 'at' go together");
  if (!last) return model::kFusingLevels;
  const auto group =
      static_cast<uint64_t>(operands.number(*last, 2, 1 << (model::kFusingLevels - 1)));
  if (!std::has_single_bit(group)) operands.fail("'last' must be a power of two");
  return std::countr_zero(group);
}

std::vector<Fuses> choicesOf(const Operands& operands) {
  std::vector<Fuses> choices;
  for (const Argument& argument : operands.arguments()) {
    if (argument.key == "last" || argument.key == "at" || argument.key == "spare") continue;
    const auto* word = std::ranges::find(kFusingWords, operands.word(argument));
    if (!argument.key.empty() || word == kFusingWords.end())
      operands.fail(fmt::format("expected none, left or right, not '{}'", toString(argument)));
    choices.push_back(static_cast<Fuses>(word - kFusingWords.begin()));
  }
  return choices;
}

}  // namespace

void contract(const Operands& operands) {
  const int index = operands.subject();
  model::Scop scop = *operands.plan.scop;
  model::Statement& statement = scop.statements[index];
  if (scop.relaxed) operands.fail("under --fp relaxed, compilers fuse as they like");
  const std::vector<model::MultiplyAdd> sums = model::multiplyAddsIn(statement.code);
  const std::vector<Fuses> choices = choicesOf(operands);
  if (choices.size() != sums.size()) {
    operands.fail(fmt::format("{} has {} multiply-add{}", statement.name, sums.size(),
                              sums.size() == 1 ? "" : "s"));
  }

  const int levels = levelsOf(operands);
  std::vector<model::Fusing> fusings;
  for (size_t i = 0; i < sums.size(); ++i) {
    if (choices[i] != Fuses::None && !sums[i].product(choices[i]))
      operands.fail(fmt::format("multiply-add {} has no product on that side", i + 1));
    std::fill_n(fusings.emplace_back(sums[i].fusing()).begin(), levels, choices[i]);
  }
  statement.code = model::withFusings(statement.code, fusings);
  const auto spare = operands.option("spare");
  if (const auto loop = operands.option("at")) {
    model::Lap lap =
        model::lapOf(scop, index, operands.loop(index, operands.word(*loop)).depth() - 1);
    if (spare)
      lap.total =
          ir::binary(ir::Op::Subtract, lap.total, ir::integer(operands.number(*spare, 0, 1)));
    statement.lap = lap;
  } else if (spare) {
    operands.fail("'spare' needs 'last' and 'at'");
  }

  // The accesses are as they were, so the dependences and the holes still hold.
  operands.plan.scop = std::make_shared<const model::Scop>(std::move(scop));
}

}  // namespace tunectl::transform
