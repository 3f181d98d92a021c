// contract(S0: none, left); contract(S0: right, left, last=8, at=k)

#include <bit>

#include "compiler/transform/operands.h"

namespace tunectl::transform {
namespace {

using model::Fuses;

/// Those that the step speaks for: all, the ones below a group of `last` iterations, or one.
std::vector<int> seatsOf(const Contract& step) {
  if (step.last.has_value() != step.at.has_value()) refuse("'last' and 'at' go together");
  if (step.over || step.nth) {
    if (!step.over || !step.nth || step.last != ir::kGroup)
      refuse("'over' and 'nth' go together, and with last={}", ir::kGroup);
    const auto over = static_cast<int>(checked(*step.over, 1, ir::kGroup - 1));
    return {ir::seatOfLeftover(over, static_cast<int>(checked(*step.nth, 0, over - 1)))};
  }
  if (!step.last) return indices(ir::kSeats);
  const auto group = static_cast<unsigned>(checked(*step.last, 2, 1 << (ir::kLevels - 1)));
  if (!std::has_single_bit(group)) refuse("'last' must be a power of two");
  return filtered(indices(ir::kSeats),
                  [&](int seat) { return ir::kSeating[seat].level < std::countr_zero(group); });
}

void apply(const Contract& step, Plan& plan) {
  const int index = findStatement(plan, step.statement);
  Scop scop = *plan.scop;
  Statement& statement = scop.statements[index];
  if (scop.relaxed) refuse("under --fp relaxed, compilers fuse as they like");
  const std::vector<model::MultiplyAdd> sums = model::multiplyAddsIn(statement.code);
  if (step.sides.size() != sums.size()) {
    refuse("{} has {} multiply-add{}", statement.name, sums.size(), sums.size() == 1 ? "" : "s");
  }

  const std::vector<int> seats = seatsOf(step);
  std::vector<model::Fusing> fusings;
  for (size_t i = 0; i < sums.size(); ++i) {
    if (step.sides[i] != Fuses::None && !sums[i].product(step.sides[i]))
      refuse("multiply-add {} has no product on that side", i + 1);
    model::Fusing& fusing = fusings.emplace_back(sums[i].fusing());
    for (const int seat : seats) fusing[seat] = step.sides[i];
  }
  statement.code = model::withFusings(statement.code, fusings);
  if (step.at) {
    model::Lap lap = lapOf(scop, index, findLoop(plan, {step.statement, *step.at}).depth() - 1);
    if (step.spare) lap.total = minus(lap.total, integer(checked(*step.spare, 0, 1)));
    statement.lap = lap;
  } else if (step.spare) {
    refuse("'spare' needs 'last' and 'at'");
  }

  // The accesses are as they were, so the dependences and the holes still hold.
  plan.scop = std::make_shared<const Scop>(std::move(scop));
}

}  // namespace

const Definition<Contract> Contract::kDefinition(
    Phase::Rounding, "contract(S0: none, left, last=8, at=k)", apply, subject(&Contract::statement),
    operands(&Contract::sides, 0), option("last", &Contract::last), option("at", &Contract::at),
    option("spare", &Contract::spare), option("over", &Contract::over),
    option("nth", &Contract::nth));

}  // namespace tunectl::transform
