// for i { t[i] = A;  B(t[i - 1], t[i]) }  ->  for i { ring[i % 2] = A;  B(ring[(i - 1) % 2], ...) }

#include "compiler/model/value_flow.h"
#include "compiler/transform/operands.h"

namespace tunectl::transform {
namespace {

void apply(const Shrink& step, Plan& plan) {
  const std::string& name = step.array;
  if (!plan.statement(findStatement(plan, step.statement)).touches(name))
    refuse("{} uses no array '{}'", step.statement, name);
  if (plan.array(name).isTemporary) refuse("'{}' is a temporary already", name);
  if (!plan.array(name).isConfined) refuse("'{}' may be read outside the region", name);
  const std::vector<Use> uses = usesOf(*plan.scop, plan.scop->running(), name);
  for (const auto& [statement, access] : uses) {
    if (!access.isRegular)
      refuse("{} uses '{}' through data", plan.statement(statement).name, name);
  }
  if (std::ranges::all_of(uses, &Access::isWrite, &Use::access))
    refuse("the region never reads '{}'", name);
  if (const Use* read = unfedRead(*plan.scop, uses, {})) {
    refuse("{} may read values of '{}' from before the region",
           plan.statement(read->statement).name, name);
  }
  Scop scop = *plan.scop;
  std::ranges::find(scop.arrays, name, &Array::name)->isTemporary = true;
  plan.scop = std::make_shared<const Scop>(std::move(scop));
}

}  // namespace

const Definition<Shrink> Shrink::kDefinition(Phase::Order, "shrink(S0: work)", apply,
                                             subject(&Shrink::statement), operand(&Shrink::array));

}  // namespace tunectl::transform
