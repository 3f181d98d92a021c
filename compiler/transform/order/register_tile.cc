// Steps that cut a loop into strips, and move the loop over one strip innermost:
// for i { for j { A } }  ->  for i (strips) { for j { for i.u { A } } }

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "compiler/transform/operands.h"

namespace tunectl::transform {
namespace {

using model::Role;
using model::Schedule;

constexpr int64_t kMostCopies = 64;
constexpr int64_t kMostLanes = 256;
constexpr int64_t kLargestLag = 256;
constexpr int kWidestVectorBytes = 64;
/// Of a statement in one register tile, which keeps the generated code within what compilers take.
constexpr int64_t kMostCopiesInAll = 1024;

bool holdsOnlyRegisterTiles(const Schedule& loop) {
  return std::ranges::all_of(loop.children, [](const Schedule& child) {
    return child.isLeaf() || child.isInRegisterTile();
  });
}

Schedule around(const Schedule& point, std::vector<Schedule> children) {
  Schedule loop{-1, {}, point.role, point.count, point.width, std::move(children)};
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
    if (child.isLeaf() || child.role == Role::Lane) {
      run.push_back(std::move(child));
      if (point.role == Role::Lane) endRun();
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
    if (child.isLeaf() || child.isInRegisterTile()) continue;
    found = true;
    if (delay(point, lag, child)) continue;
    for (auto& [statement, row] : child.rows) {
      row.value = row.value.add(point.rows.at(statement).value.scale(lag));
    }
  }
  return found;
}

void requireCompact(const model::Plan& plan, const Schedule& loop) {
  for (const auto& [statement, row] : loop.rows) {
    int64_t copies = 1;
    for (const Schedule* other : model::loopsAround(plan.schedule, statement)) {
      if (other->isInRegisterTile()) copies *= other->count / std::max(other->width, 1);
    }
    if (copies <= kMostCopiesInAll) continue;
    refuse(fmt::format("this makes {} copies of {}, and the limit is {}", copies,
                       statementAt(plan, statement).name, kMostCopiesInAll));
  }
}

void stripMine(const model::Plan& plan, Schedule& loop, Schedule point,
               std::optional<int64_t> lag) {
  const std::string suffix = point.role == Role::Lane ? "v" : "u";
  for (auto& [statement, row] : loop.rows) {
    point.rows.emplace(statement, model::Row{freshLoopName(plan, statement, row.name, suffix),
                                             row.value.mod(point.count), row.name});
    row.value = row.value.scale_down(point.count).floor();
  }
  if (lag && !delay(point, checked(*lag, -kLargestLag, kLargestLag), loop))
    refuse("a lag needs an inner loop");
  sink(point, loop);
  requireCompact(plan, loop);
}

int widestElement(const model::Plan& plan, const Schedule& loop) {
  int widest = 1;
  for (const auto& [statement, row] : loop.rows) {
    widest = std::max(widest, model::widestValue(statementAt(plan, statement)));
  }
  return widest;
}

void spell(Spelling& spelling, Jam& step) {
  spelling.operand(step.loop);
  spelling.operand(step.copies);
  spelling.option("lag", step.lag);
}

void apply(const Jam& step, model::Plan& plan) {
  const int copies = checked(step.copies, 2, kMostCopies);
  stripMine(plan, findLoop(plan, step.loop).loop(), {.role = Role::Jam, .count = copies}, step.lag);
}

void spell(Spelling& spelling, Vector& step) {
  spelling.operand(step.loop);
  spelling.operand(step.lanes);
  spelling.option("width", step.width);
  spelling.option("lag", step.lag);
}

void apply(const Vector& step, model::Plan& plan) {
  Schedule& loop = findLoop(plan, step.loop).loop();
  for (const auto& [statement, row] : loop.rows) {
    if (model::loopsAround(plan.schedule, statement).back()->role != Role::Lane) continue;
    refuse(statementAt(plan, statement).name + " has vectors already");
  }
  const int lanes = checked(step.lanes, 2, kMostLanes);
  const int width = step.width
                        ? checked(*step.width, 2, kWidestVectorBytes)
                        : std::min(lanes & -lanes, kWidestVectorBytes / widestElement(plan, loop));
  if (width < 2 || !std::has_single_bit(static_cast<unsigned>(width)) || lanes % width != 0) {
    refuse("the lanes must be a multiple of the width, and that a power of two");
  }
  stripMine(plan, loop, {.role = Role::Lane, .count = lanes, .width = width}, step.lag);
}

void spell(Spelling& spelling, Unroll& step) { spelling.operand(step.loop); }

void apply(const Unroll& step, model::Plan& plan) {
  Schedule& loop = findLoop(plan, step.loop).loop();
  if (!holdsOnlyRegisterTiles(loop) || loop.isThreaded) {
    refuse("only an innermost, sequential loop can be unrolled");
  }
  const std::optional<Span> span = constantSpan(plan, loop);
  if (!span || span->count > kMostCopies) {
    refuse(
        fmt::format("the loop needs constant bounds and at most {} iterations; "
                    "jam unrolls in part",
                    kMostCopies));
  }
  for (auto& [statement, row] : loop.rows) row.value = row.value.add_constant(-span->first);
  loop.role = Role::Jam;
  loop.count = static_cast<int>(span->count);
  requireCompact(plan, loop);
}

}  // namespace

const Definition<Jam> Jam::kDefinition = {
    {"jam", Phase::Order, "jam(S0.i, 8, lag=2)"}, spell, apply};

const Definition<Vector> Vector::kDefinition = {
    {"vector", Phase::Order, "vector(S0.j, 24, width=8, lag=2)"}, spell, apply};

const Definition<Unroll> Unroll::kDefinition = {
    {"unroll", Phase::Order, "unroll(S0.k)"}, spell, apply};

}  // namespace tunectl::transform
