// for i { A(a) }  ->  for i { stage = a;  A(stage);  a = stage }

#include "compiler/model/device.h"
#include "compiler/model/presence.h"
#include "compiler/transform/operands.h"

namespace tunectl::transform {
namespace {

/// Each costs the copy a test, and isl work that grows far faster.
constexpr unsigned kMostPolyhedra = 8;

using LaneStep = std::vector<int64_t>;

/// How the array's subscripts change from one lane to the next, in each of its uses in vectors.
std::vector<LaneStep> laneStepsOf(const Plan& plan, const std::vector<Use>& uses) {
  std::vector<LaneStep> steps;
  std::map<int, model::Counters> known;
  for (const auto& [statement, access] : uses) {
    if (!plan.isInLanes(statement)) continue;
    const model::Counters& counters = known.try_emplace(statement, plan, statement).first->second;
    const LaneStep own = mapped(counters.restate(access.element)->operands, [&](const Expr& index) {
      return linearize(index).coefficient(counters.names.back());
    });
    if (!std::ranges::all_of(own, std::logical_not())) steps.push_back(own);
  }
  return steps;
}

bool staysInRow(const LaneStep& step) {
  return std::all_of(step.begin(), step.end() - 1, std::logical_not());
}

/// Transposes and skews the array so that its lanes lie side by side, where some subscript moves
/// by one between them. Rows in which all lanes leap alike are dealt out.
model::Layout layoutFor(const std::vector<LaneStep>& steps, int rank) {
  model::Layout layout = model::Layout::bySubscripts(rank);
  if (steps.empty()) return layout;
  // Where any vector runs along the rows already, they stay as they are.
  const auto alongRows = std::ranges::find_if(steps, staysInRow);
  const LaneStep& laneStep = alongRows == steps.end() ? steps[0] : *alongRows;
  if (staysInRow(laneStep) && std::abs(laneStep.back()) <= model::Layout::kMostWays &&
      std::ranges::count(steps, laneStep) == std::ssize(steps))
    layout.ways = std::abs(laneStep.back());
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
  return gridOf(plan, use.statement) ? isAlwaysMade(plan.statement(use.statement), use.access)
                                     : isSafeToLoad(*plan.scop, use);
}

/// Dropping floors leaves bounds loose, so each is moved in until it touches the set.
isl::set hullOf(const isl::set& set) {
  const isl::basic_set loose = poly::simpleHull(poly::withoutFloors(set));
  isl::set hull = loose;
  if (!set.involves_locals()) return hull;
  for (const isl::aff& bound : poly::inequalities(loose)) {
    const int64_t slack = poly::integer(set.min_val(bound)).value_or(0);
    hull = hull.intersect(poly::nonNegative(bound.add_constant(-slack)));
  }
  return hull.coalesce();
}

/// The same points with no floors, if there is such a form.
std::optional<isl::set> inFewPolyhedra(const isl::set& points, const Plan& plan, const Copy& copy) {
  // The parts of a grid that wraps around make a box.
  if (const isl::set hull = hullOf(points); hull.is_subset(points)) return hull;
  // So do its colours, for each neighbour.
  isl::set boxes = isl::set::empty(points.space());
  Copy ofOne = copy;
  for (const Use& use : copy.uses) {
    ofOne.uses = {use};
    const isl::set box = hullOf(poly::flatten(touchedIn(plan, ofOne).all()));
    if (box.is_subset(points)) boxes = boxes.unite(box).coalesce();
    if (boxes.n_basic_set() > kMostPolyhedra) return std::nullopt;
  }
  return points.is_subset(boxes) ? std::optional(boxes) : std::nullopt;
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
    if (const std::optional<isl::set> plain = inFewPolyhedra(points, plan, copy)) {
      *keys = poly::splitAfter(*plain, scope.depth);
    } else if (keys != &copy.region) {
      refuse("what the loops touch of '{}' is too scattered to copy", name);
    }
  }
  copy.layout = layoutFor(laneStepsOf(plan, uses), rank);
  if (gridOf(plan, index)) copy.layout.ways = 1;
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
