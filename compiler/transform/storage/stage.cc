// for i { A(a) }  ->  for i { stage = a;  A(stage);  a = stage }

#include "compiler/model/device.h"
#include "compiler/model/presence.h"
#include "compiler/transform/operands.h"

namespace tunectl::transform {
namespace {

/// Each costs the copy a test, and isl work that grows far faster.
constexpr unsigned kMostPolyhedra = 8;

/// How the array's subscripts change from one lane to the next, in its first use in vectors.
std::vector<int64_t> laneStepOf(const Plan& plan, const std::vector<Use>& uses) {
  std::vector<int64_t> step;
  std::map<int, model::Counters> known;
  for (const auto& [statement, access] : uses) {
    if (!plan.isInLanes(statement)) continue;
    const model::Counters& counters = known.try_emplace(statement, plan, statement).first->second;
    const Expr element = counters.restate(access.element);
    if (!mentions(element, counters.names.back())) continue;
    const auto own = mapped(element->operands, [&](const Expr& index) {
      return linearize(index).coefficient(counters.names.back());
    });
    if (std::ranges::all_of(own, std::logical_not())) continue;  // Behind a clamp.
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

/// A thread of a GPU would store all that it holds, changed or not.
bool isSureToExist(const Plan& plan, const Use& use) {
  return isAlwaysMade(plan.statement(use.statement), use.access) ||
         (!gridOf(plan, use.statement) && doubtfulElements(*plan.scop, use).is_empty());
}

void apply(const Stage& step, Plan& plan) {
  const std::string& name = step.array;
  const auto [index, depth] = findSite(plan, step.at);
  const model::Scope scope =
      (depth == 0 ? model::nestAt : model::bodyAt)(plan.schedule, index, depth);
  for (const Copy& other : plan.copies) {
    if (other.array == name && !other.isKeyedByLoops() &&
        (scope.holds(other.scope.statements[0]) || other.scope.holds(index))) {
      refuse("'{}' is staged there already", name);
    }
  }
  const std::vector<Use> uses = usesOf(*plan.scop, scope.statements, name);
  const int rank = uses.empty() ? 0 : uses[0].access.rank();
  if (rank == 0 || plan.array(name).isTemporary)
    refuse("the loops use no array '{}' from outside the region", name);
  for (const auto& [statement, access] : uses) {
    if (access.isRegular && isSureToExist(plan, {statement, access})) continue;
    refuse("{} uses '{}' through data or under a condition", plan.statement(statement).name, name);
  }
  Copy copy = withRegions(plan, {name, scope, uses, model::Layout::bySubscripts(rank)});
  // What a branch may leave alone has to be there from the start.
  if (!gridOf(plan, index) && !std::ranges::all_of(uses, &Access::isCertain, &Use::access))
    copy.in = copy.in.unite(copy.out.subtract(touchedIn(plan, copy).surelyWritten)).coalesce();
  for (isl::map* keys : {&copy.in, &copy.out, &copy.region}) {
    const isl::set points = poly::flatten(*keys);
    if (!points.involves_locals() && points.n_basic_set() <= kMostPolyhedra) continue;
    // The parts of a grid that wraps around make a box.
    const isl::set hull = poly::simpleHull(poly::withoutFloors(points));
    if (hull.is_subset(points)) {
      *keys = poly::splitAfter(hull, scope.depth);
    } else if (keys != &copy.region) {
      refuse("what the loops touch of '{}' is too scattered to copy", name);
    }
  }
  copy.layout = layoutFor(laneStepOf(plan, uses), rank);
  if (const model::Grid* grid = gridOf(plan, index);
      grid && depth >= grid->threadDepth() && depth > grid->scope.depth) {
    if (model::volumeOf(copy.region) > model::kMostPrivateElements)
      refuse("what a thread touches of '{}' is too large for it to hold", name);
    copy.memory = model::Memory::Registers;
  }
  plan.copies.push_back(std::move(copy));
}

}  // namespace

const Definition<Stage> Stage::kDefinition(Phase::Storage, "stage(a, at=S0.j.1)", apply,
                                           operand(&Stage::array), option("at", &Stage::at));

}  // namespace tunectl::transform
