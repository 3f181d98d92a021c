// for i { y[i] = wall[i] ? x[i] : x[i - 1] }  ->  the same for i > 0, and for i = 0 apart
// In the interior, all that the branches name is sure to exist, so that lanes need no masks.

#include "compiler/model/presence.h"
#include "compiler/transform/rewrites/rewrite.h"

namespace tunectl::transform {
namespace {

void apply(const Trim& step, Plan& plan) {
  const int index = findStatement(plan, step.statement);
  Scop scop = *plan.scop;
  const Statement& whole = plan.statement(index);
  isl::set interior = whole.domain;
  for (const Access& access : whole.accesses) {
    if (!access.isRegular) refuse("{} has a subscript from data", whole.name);
    if (isAlwaysMade(whole, access)) continue;
    const isl::set doubtful = doubtfulElements(scop, {index, access});
    interior = interior.subtract(access.relation.intersect_range(doubtful).domain()).coalesce();
  }
  interior = interior.intersect_params(scop.sizes.params()).coalesce();
  if (interior.is_empty() || interior.n_basic_set() > whole.domain.n_basic_set())
    refuse("no interior of {} is sure of the elements that its branches name", whole.name);
  if (whole.domain.intersect_params(scop.sizes.params()).is_subset(interior))
    refuse("{} is sure of all its elements already", whole.name);
  partBorder(scop, index, interior, whole.code);
  adopt(plan, std::move(scop));
}

}  // namespace

const Definition<Trim> Trim::kDefinition(Phase::Rewrite, "trim(S0)", apply,
                                         operand(&Trim::statement));

}  // namespace tunectl::transform
