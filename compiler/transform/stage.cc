#include <algorithm>

#include "compiler/transform/steps.h"

namespace tunectl::transform {
namespace {

/// Each costs the copy a test, and isl work that grows far faster.
constexpr unsigned kMostPolyhedra = 8;

const model::Schedule& scopeOf(const model::Plan& plan, int statement, int depth) {
  return *model::loopsAround(plan.schedule, statement)[std::max(depth, 1) - 1];
}

}  // namespace

void stage(const Operands& operands) {
  model::Plan& plan = operands.plan;
  const std::string name = operands.word(operands.positional(1, 1, {"at"})[0]);
  const auto [index, depth] = operands.site();
  const model::Schedule& scope = scopeOf(plan, index, depth);
  for (const model::Stage& other : plan.stages) {
    if (other.array == name && (scope.holds(other.statement) ||
                                scopeOf(plan, other.statement, other.depth).holds(index))) {
      operands.fail("'" + name + "' is staged there already");
    }
  }

  std::optional<model::Stage> made;
  for (const int statement : model::statementsOf(scope)) {
    for (const model::Access& access : operands.statementAt(statement).accesses) {
      if (access.array() != name || access.element->operands.empty()) continue;
      if (!access.isRegular || !access.isCertain) {
        operands.fail(operands.statementAt(statement).name + " uses '" + name +
                      "' through data or under a condition");
      }
      const isl::map touched = access.relation.apply_domain(prefixOf(plan, statement, depth));
      const isl::map none = isl::map::empty(touched.space());
      if (!made) made = {index, name, depth, none, none};
      isl::map& elements = access.isWrite ? made->written : made->read;
      elements = elements.unite(touched).coalesce();
      const isl::set points = poly::flatten(elements);
      if (points.involves_locals() || points.n_basic_set() > kMostPolyhedra)
        operands.fail("what the loops touch of '" + name + "' is too scattered to copy");
    }
  }
  if (!made || plan.scop->array(name).base.empty())
    operands.fail("the loops use no array '" + name + "' from outside the region");
  plan.stages.push_back(*made);
}

}  // namespace tunectl::transform
