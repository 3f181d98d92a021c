// Steps that cut a loop into strips, and move the loop over one strip innermost:
// for i { for j { A } }  ->  for i (strips) { for j { for i.u { A } } }

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "compiler/transform/steps.h"

namespace tunectl::transform {
namespace {

using model::Mark;
using model::Schedule;

constexpr int64_t kMostCopies = 64;
constexpr int64_t kMostLanes = 256;
constexpr int64_t kLargestLag = 256;
constexpr int kWidestVectorBytes = 64;
/// Of a statement in one register tile, which keeps the generated code within what compilers take.
constexpr int64_t kMostCopiesInAll = 1024;

bool holdsOnlyPoints(const Schedule& loop) {
  return std::ranges::all_of(
      loop.children, [](const Schedule& child) { return child.isLeaf() || child.isPoint(); });
}

Schedule around(const Schedule& point, std::vector<Schedule> children) {
  Schedule loop{-1, {}, point.mark, point.count, point.width, std::move(children)};
  for (const int statement : model::statementsOf(loop)) {
    loop.rows.emplace(statement, point.rows.at(statement));
  }
  return loop;
}

/// Lanes go around each statement, and copies around each run of statements.
void sink(const Schedule& point, Schedule& loop) {
  std::vector<Schedule> children;
  std::vector<Schedule> run;
  const auto endRun = [&] {
    if (!run.empty()) children.push_back(around(point, std::exchange(run, {})));
  };
  for (Schedule& child : loop.children) {
    if (child.isLeaf() || child.mark == Mark::Vector) {
      run.push_back(std::move(child));
      if (point.mark == Mark::Vector) endRun();
      continue;
    }
    endRun();
    sink(point, child);
    children.push_back(std::move(child));
  }
  endRun();
  loop.children = std::move(children);
}

/// Puts each copy `lag` iterations of the innermost loops behind the one before.
bool delay(const Schedule& point, int64_t lag, Schedule& loop) {
  bool found = false;
  for (Schedule& child : loop.children) {
    if (child.isLeaf() || child.isPoint()) continue;
    found = true;
    if (delay(point, lag, child)) continue;
    for (auto& [statement, row] : child.rows) {
      row.value = row.value.add(point.rows.at(statement).value.scale(lag));
    }
  }
  return found;
}

void requireCompact(const Operands& operands, const Schedule& loop) {
  for (const auto& [statement, row] : loop.rows) {
    int64_t copies = 1;
    for (const Schedule* other : model::loopsAround(operands.plan.schedule, statement)) {
      if (other->isPoint()) copies *= other->count / std::max(other->width, 1);
    }
    if (copies <= kMostCopiesInAll) continue;
    operands.fail(fmt::format("this makes {} copies of {}, and the limit is {}", copies,
                              operands.statementAt(statement).name, kMostCopiesInAll));
  }
}

void stripMine(const Operands& operands, Schedule& loop, Schedule point) {
  const std::string suffix = point.mark == Mark::Vector ? "v" : "u";
  for (auto& [statement, row] : loop.rows) {
    point.rows.emplace(statement,
                       model::Row{freshLoopName(operands.plan, statement, row.name, suffix),
                                  row.value.mod(point.count)});
    row.value = row.value.scale_down(point.count).floor();
  }
  if (const auto lag = operands.option("lag")) {
    if (!delay(point, operands.number(*lag, -kLargestLag, kLargestLag), loop)) {
      operands.fail("a lag needs an inner loop");
    }
  }
  sink(point, loop);
  requireCompact(operands, loop);
}

int widestElement(const Operands& operands, const Schedule& loop) {
  int widest = 1;
  for (const auto& [statement, row] : loop.rows) {
    widest = std::max(widest, model::widestValue(operands.statementAt(statement)));
  }
  return widest;
}

}  // namespace

void jam(const Operands& operands) {
  const auto arguments = operands.positional(2, 2, {"lag"});
  const int copies = static_cast<int>(operands.number(arguments[1], 2, kMostCopies));
  stripMine(operands, operands.loop(arguments[0]).loop(),
            {.mark = Mark::Unrolled, .count = copies});
}

void vectorize(const Operands& operands) {
  const auto arguments = operands.positional(2, 2, {"lag", "width"});
  Schedule& loop = operands.loop(arguments[0]).loop();
  for (const auto& [statement, row] : loop.rows) {
    if (model::loopsAround(operands.plan.schedule, statement).back()->mark != Mark::Vector)
      continue;
    operands.fail(operands.statementAt(statement).name + " has vectors already");
  }
  const int lanes = static_cast<int>(operands.number(arguments[1], 2, kMostLanes));
  int width = std::min(lanes & -lanes, kWidestVectorBytes / widestElement(operands, loop));
  if (const auto given = operands.option("width")) {
    width = static_cast<int>(operands.number(*given, 2, kWidestVectorBytes));
  }
  if (width < 2 || !std::has_single_bit(static_cast<unsigned>(width)) || lanes % width != 0) {
    operands.fail("the lanes must be a multiple of the width, and that a power of two");
  }
  stripMine(operands, loop, {.mark = Mark::Vector, .count = lanes, .width = width});
}

void unroll(const Operands& operands) {
  Schedule& loop = operands.loop(operands.positional(1, 1)[0]).loop();
  if (!holdsOnlyPoints(loop) || loop.mark != Mark::Sequential) {
    operands.fail("only an innermost, sequential loop can be unrolled");
  }
  isl::val lowest = isl::val::infty(poly::context());
  isl::val highest = lowest.neg();
  for (const auto& [statement, row] : loop.rows) {
    const isl::set values = operands.statementAt(statement).domain.apply(row.value.as_map());
    lowest = lowest.min(values.dim_min_val(0));
    highest = highest.max(values.dim_max_val(0));
  }
  const auto span = poly::integer(highest.sub(lowest));
  if (!span || *span >= kMostCopies) {
    operands.fail(
        fmt::format("the loop needs constant bounds and at most {} iterations; "
                    "jam unrolls in part",
                    kMostCopies));
  }
  for (auto& [statement, row] : loop.rows) row.value = row.value.add_constant(lowest.neg());
  loop.mark = Mark::Unrolled;
  loop.count = static_cast<int>(*span) + 1;
  requireCompact(operands, loop);
}

}  // namespace tunectl::transform
