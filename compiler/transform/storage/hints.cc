// Steps that change neither the order of instances nor where their values lie.

#include "compiler/transform/operands.h"

namespace tunectl::transform {
namespace {

model::Hints& hintsOf(model::Plan& plan, const std::string& name) {
  const int statement = findStatement(plan, name);
  if (model::loopsAround(plan.schedule, statement).empty()) refuse(name + " is in no loop");
  return plan.hints[statement];
}

void spell(Spelling& spelling, Prefetch& step) {
  spelling.operand(step.statement);
  spelling.operand(step.distance);
}

void apply(const Prefetch& step, model::Plan& plan) {
  constexpr int64_t kFarthest = 4096;
  hintsOf(plan, step.statement).prefetch = checked(step.distance, 1, kFarthest);
}

void spell(Spelling& spelling, Pragma& step) {
  spelling.operand(step.statement);
  spelling.option("unroll", step.unroll);
}

void apply(const Pragma& step, model::Plan& plan) {
  constexpr int64_t kMostCopies = 16;
  hintsOf(plan, step.statement).unroll = checked(step.unroll, 1, kMostCopies);
}

void spell(Spelling& spelling, Threshold& step) {
  spelling.operand(step.statement);
  spelling.operand(step.leastWork);
}

void apply(const Threshold& step, model::Plan& plan) {
  constexpr int64_t kMostWork = 1'000'000;
  findStatement(plan, step.statement);
  plan.leastWork = checked(step.leastWork, 1, kMostWork);
}

void spell(Spelling& spelling, Target& step) { spelling.operand(step.set); }

void apply(const Target& step, model::Plan& plan) { plan.target = step.set; }

}  // namespace

const Definition<Prefetch> Prefetch::kDefinition = {
    {"prefetch", Phase::Storage, "prefetch(S0, 8)"}, spell, apply};

const Definition<Pragma> Pragma::kDefinition = {
    {"pragma", Phase::Storage, "pragma(S0, unroll=4)"}, spell, apply};

const Definition<Threshold> Threshold::kDefinition = {
    {"threshold", Phase::Storage, "threshold(S0, 4096)"}, spell, apply};

const Definition<Target> Target::kDefinition = {
    {"target", Phase::Target, "target(avx2)"}, spell, apply};

}  // namespace tunectl::transform
