#include "compiler/model/alignment.h"

#include <fmt/core.h>

#include "compiler/ir/linear.h"

namespace tunectl::model {
namespace {

/// Of the innermost loop around the statement, but for those of its register tile.
int depthOfStrips(const Plan& plan, int statement) {
  return indexOf(plan.around(statement), true, &Schedule::isInRegisterTile) - 1;
}

/// The first element, in the counters, that the statement stores to along a row of one of the
/// user's flat arrays, as its strips and their lanes advance; null if there is none.
Expr storeAlongStrips(const Plan& plan, int statement) {
  const Counters counters(plan, statement);
  const std::string& strip = counters.names[depthOfStrips(plan, statement)];
  const std::string& lane = counters.names.back();
  for (const Access& access : plan.statement(statement).accesses) {
    const Array& array = plan.array(access.array());
    if (!access.isWrite || !access.isRegular || array.isTemporary || array.strides.empty() ||
        contains(array.strides, nullptr) || !isConstant(array.strides.back(), 1))
      continue;
    const Expr element = counters.restate(access.element);
    const ir::Linear column = linearize(element->operands.back());
    if (column.coefficient(lane) == 1 &&
        column.coefficient(strip) == plan.around(statement).back()->count)
      return element;
  }
  return nullptr;
}

/// How far the first lane of strip 0 would lie past an aligned element.
Expr phaseOf(const Plan& plan, int statement) {
  const Expr element = storeAlongStrips(plan, statement);
  const Array& array = plan.array(element->name);
  const Expr address = cast(Scalar::Index, ir::variable(array.name, Scalar::Long));
  Expr place = floorDivide(address, sizeOf(array.element));
  for (size_t i = 0; i < array.strides.size(); ++i)
    place = plus(place, times(element->operands[i], array.strides[i]));
  const Loops loops = plan.around(statement);
  std::map<std::string, Expr> zeros;
  for (size_t depth = depthOfStrips(plan, statement); depth < loops.size(); ++depth)
    zeros[counterOf(*loops[depth], depth)] = integer(0);
  const int lanes = loops.back()->count;
  return binary(Op::Modulo, restated(place, zeros), integer(lanes & -lanes));
}

}  // namespace

std::string obstacleToAligning(const Plan& plan, int statement) {
  if (!plan.isInLanes(statement)) return "has no vectors";
  const Loops loops = plan.around(statement);
  const Schedule& strips = *loops[depthOfStrips(plan, statement)];
  if (strips.isThreaded || std::ranges::any_of(strips.children, &Schedule::isRolled))
    return "is not in an innermost, sequential loop";
  if (!storeAlongStrips(plan, statement))
    return "stores no vectors along the rows of an array that has no row pointers";
  for (const auto& [other, row] : strips.rows) {
    const std::string& name = plan.statement(other).name;
    if (!plan.isInLanes(other) || plan.around(other).back()->count != loops.back()->count)
      return fmt::format("shares its loop with {}, which has other lanes", name);
    if (std::ranges::any_of(plan.copies, [&, one = other](auto& copy) { return copy.serves(one); }))
      return fmt::format("is in a loop where {} works on a copy", name);
  }
  return "";
}

Schedule withPhases(const Plan& plan) {
  Schedule schedule = plan.schedule;
  for (const auto& [statement, hints] : plan.hints) {
    if (!hints.aligns) continue;
    Schedule& strips = *loopsAround(schedule, statement)[depthOfStrips(plan, statement)];
    if (strips.phase) continue;
    strips.phase = {"phase#" + std::to_string(statement), phaseOf(plan, statement)};
    for (auto& [other, strip] : strips.rows) {
      Schedule& lanes = *loopsAround(schedule, other).back();
      isl::aff& lane = lanes.rows.at(other).value;
      const isl::pw_aff phase = poly::parameter(plan.statement(other).depth(), strips.phase->name);
      const isl::aff place = phase.add(strip.value.scale(lanes.count).add(lane)).as_aff();
      strip.value = place.scale_down(lanes.count).floor();
      lane = place.mod(lanes.count);
    }
  }
  return schedule;
}

}  // namespace tunectl::model
