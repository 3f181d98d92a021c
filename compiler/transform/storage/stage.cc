// for i { A(a) }  ->  for i { stage = a;  A(stage);  a = stage }

#include <algorithm>

#include "compiler/ir/linear.h"
#include "compiler/transform/operands.h"

namespace tunectl::transform {
namespace {

/// Each costs the copy a test, and isl work that grows far faster.
constexpr unsigned kMostPolyhedra = 8;

/// How the array's subscripts change from one lane to the next, in its first use in vectors.
std::vector<int64_t> laneStepOf(const model::Plan& plan, const std::vector<model::Use>& uses) {
  std::vector<int64_t> step;
  std::map<int, model::Counters> known;
  for (const auto& [statement, access] : uses) {
    if (model::loopsAround(plan.schedule, statement).back()->role != model::Role::Lane) continue;
    const model::Counters& counters = known.try_emplace(statement, plan, statement).first->second;
    const ir::Expr element = counters.restate(access.element);
    if (!ir::mentions(element, counters.names.back())) continue;
    std::vector<int64_t> own;
    for (const ir::Expr& index : element->operands)
      own.push_back(ir::linearize(index).coefficient(counters.names.back()));
    // Where any vector runs along the rows already, they stay as they are.
    if (step.empty() || std::all_of(own.begin(), own.end() - 1, std::logical_not())) step = own;
  }
  return step;
}

/// Transposes and skews the array so that its lanes lie side by side, where some subscript moves
/// by one between them.
model::Layout layoutFor(const std::vector<int64_t>& laneStep, int rank) {
  model::Layout layout = model::Layout::bySubscripts(rank);
  const auto unit = std::ranges::find(laneStep, 1, [](int64_t by) { return std::abs(by); });
  if (unit == laneStep.end()) return layout;
  const auto along = unit - laneStep.begin();
  const isl::aff lane = layout.axes[along].scale(*unit);
  for (int i = 0; i < rank; ++i) layout.axes[i] = layout.axes[i].sub(lane.scale(laneStep[i]));
  layout.axes.erase(layout.axes.begin() + along);
  layout.axes.push_back(lane);
  return layout;
}

void spell(Spelling& spelling, Stage& step) {
  spelling.operand(step.array);
  spelling.option("at", step.at);
}

void apply(const Stage& step, model::Plan& plan) {
  const std::string& name = step.array;
  const auto [index, depth] = findSite(plan, step.at);
  const model::Scope scope =
      (depth == 0 ? model::nestAt : model::bodyAt)(plan.schedule, index, depth);
  for (const model::Copy& other : plan.copies) {
    if (other.array == name && !other.isKeyedByLoops() &&
        (scope.holds(other.scope.statements[0]) || other.scope.holds(index))) {
      refuse("'" + name + "' is staged there already");
    }
  }
  const std::vector<model::Use> uses = usesOf(*plan.scop, scope.statements, name);
  const int rank = uses.empty() ? 0 : static_cast<int>(uses[0].access.element->operands.size());
  if (rank == 0 || plan.scop->array(name).isTemporary)
    refuse("the loops use no array '" + name + "' from outside the region");
  for (const auto& [statement, access] : uses) {
    if (access.isRegular && access.isCertain) continue;
    refuse(statementAt(plan, statement).name + " uses '" + name +
           "' through data or under a condition");
  }
  model::Copy copy = withRegions(plan, {name, scope, uses, model::Layout::bySubscripts(rank)});
  for (const isl::set& points : {poly::flatten(copy.in), poly::flatten(copy.out)}) {
    if (points.involves_locals() || points.n_basic_set() > kMostPolyhedra)
      refuse("what the loops touch of '" + name + "' is too scattered to copy");
  }
  copy.layout = layoutFor(laneStepOf(plan, uses), rank);
  plan.copies.push_back(std::move(copy));
}

}  // namespace

const Definition<Stage> Stage::kDefinition = {
    {"stage", Phase::Storage, "stage(a, at=S0.j.1)"}, spell, apply};

}  // namespace tunectl::transform
