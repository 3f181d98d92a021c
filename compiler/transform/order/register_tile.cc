// Steps that cut a loop into strips, and move the loop over one strip innermost:
// for i { for j { A } }  ->  for i (strips) { for j { for i.u { A } } }

#include <bit>

#include "compiler/transform/operands.h"

namespace tunectl::transform {
namespace {

using model::kWidestVectorBytes;

constexpr int64_t kMostCopies = 64;
constexpr int64_t kMostLanes = 256;
constexpr int64_t kLargestLag = 256;
/// Of a statement in one register tile, which keeps the generated code within what compilers take.
constexpr int64_t kMostCopiesInAll = 1024;

Schedule around(const Schedule& point, std::vector<Schedule> children) {
  Schedule loop{-1, {}, point.role, point.count, point.width, std::move(children)};
  for (const int statement : statementsOf(loop)) {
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
    if (!child.isRolled()) continue;
    found = true;
    if (delay(point, lag, child)) continue;
    for (auto& [statement, row] : child.rows) {
      row.value = row.value.add(point.rows.at(statement).value.scale(lag));
    }
  }
  return found;
}

void requireCompact(const Plan& plan, const Schedule& loop) {
  for (const auto& [statement, row] : loop.rows) {
    int64_t copies = 1;
    for (const Schedule* other : plan.around(statement)) {
      if (other->isInRegisterTile()) copies *= other->count / std::max(other->width, 1);
    }
    if (copies <= kMostCopiesInAll) continue;
    refuse("this makes {} copies of {}, and the limit is {}", copies,
           plan.statement(statement).name, kMostCopiesInAll);
  }
}

void stripMine(const Plan& plan, Schedule& loop, Schedule point, std::optional<int64_t> lag) {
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

int widestElement(const Plan& plan, const Schedule& loop) {
  int widest = 1;
  for (const auto& [statement, row] : loop.rows) {
    widest = std::max(widest, widestValue(plan.statement(statement)));
  }
  return widest;
}

void apply(const Jam& step, Plan& plan) {
  const int copies = checked(step.copies, 2, kMostCopies);
  stripMine(plan, findLoop(plan, step.loop).loop(), {.role = Role::Jam, .count = copies}, step.lag);
}

void apply(const Vector& step, Plan& plan) {
  Schedule& loop = findLoop(plan, step.loop).loop();
  for (const auto& [statement, row] : loop.rows) {
    if (plan.isInLanes(statement)) refuse("{} has vectors already", plan.statement(statement).name);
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

void apply(const Unroll& step, Plan& plan) {
  Schedule& loop = findLoop(plan, step.loop).loop();
  if (std::ranges::any_of(loop.children, &Schedule::isRolled) || loop.isThreaded) {
    refuse("only an innermost, sequential loop can be unrolled");
  }
  const std::optional<Span> span = constantSpan(plan, loop);
  if (!span || span->count > kMostCopies) {
    refuse(
        "the loop needs constant bounds and at most {} iterations; "
        "jam unrolls in part",
        kMostCopies);
  }
  for (auto& [statement, row] : loop.rows) row.value = row.value.add_constant(-span->first);
  loop.role = Role::Jam;
  loop.count = static_cast<int>(span->count);
  requireCompact(plan, loop);
}

}  // namespace

const Definition<Jam> Jam::kDefinition(Phase::Order, "jam(S0.i, 8, lag=2)", apply,
                                       operand(&Jam::loop), operand(&Jam::copies),
                                       option("lag", &Jam::lag));

const Definition<Vector> Vector::kDefinition(Phase::Order, "vector(S0.j, 24, width=8, lag=2)",
                                             apply, operand(&Vector::loop), operand(&Vector::lanes),
                                             option("width", &Vector::width),
                                             option("lag", &Vector::lag));

const Definition<Unroll> Unroll::kDefinition(Phase::Order, "unroll(S0.k)", apply,
                                             operand(&Unroll::loop));

}  // namespace tunectl::transform
