// Steps that change neither the order of instances nor where their values lie.

#include "compiler/transform/operands.h"

namespace tunectl::transform {
namespace {

model::Hints& hintsOf(Plan& plan, const std::string& name) {
  const int statement = findStatement(plan, name);
  if (plan.around(statement).empty()) refuse("{} is in no loop", name);
  return plan.hints[statement];
}

void apply(const Prefetch& step, Plan& plan) {
  constexpr int64_t kFarthest = 4096;
  hintsOf(plan, step.statement).prefetch = checked(step.distance, 1, kFarthest);
}

void apply(const Pragma& step, Plan& plan) {
  constexpr int64_t kMostCopies = 16;
  hintsOf(plan, step.statement).unroll = checked(step.unroll, 1, kMostCopies);
}

model::Hints& hintsOfVectors(Plan& plan, const std::string& name) {
  model::Hints& hints = hintsOf(plan, name);
  if (!plan.isInLanes(findStatement(plan, name))) refuse("{} has no vectors", name);
  return hints;
}

void apply(const Stream& step, Plan& plan) { hintsOfVectors(plan, step.statement).streams = true; }

void apply(const Overlap& step, Plan& plan) {
  hintsOfVectors(plan, step.statement).overlaps = true;
}

void apply(const Threshold& step, Plan& plan) {
  constexpr int64_t kMostWork = 1'000'000;
  findStatement(plan, step.statement);
  plan.leastWork = checked(step.leastWork, 1, kMostWork);
}

void apply(const Target& step, Plan& plan) { plan.target = step.set; }

}  // namespace

const Definition<Prefetch> Prefetch::kDefinition(Phase::Storage, "prefetch(S0, 8)", apply,
                                                 operand(&Prefetch::statement),
                                                 operand(&Prefetch::distance));

const Definition<Pragma> Pragma::kDefinition(Phase::Storage, "pragma(S0, unroll=4)", apply,
                                             operand(&Pragma::statement),
                                             option("unroll", &Pragma::unroll));

const Definition<Stream> Stream::kDefinition(Phase::Storage, "stream(S0)", apply,
                                             operand(&Stream::statement));

const Definition<Overlap> Overlap::kDefinition(Phase::Storage, "overlap(S0)", apply,
                                               operand(&Overlap::statement));

const Definition<Threshold> Threshold::kDefinition(Phase::Storage, "threshold(S0, 4096)", apply,
                                                   operand(&Threshold::statement),
                                                   operand(&Threshold::leastWork));

const Definition<Target> Target::kDefinition(Phase::Target, "target(avx2)", apply,
                                             operand(&Target::set));

}  // namespace tunectl::transform
