// Walks down each nest to the outermost loops that a mapping takes. The host runs the loops around
// those, and whatever a GPU cannot.

#include "compiler/model/device.h"
#include "search/cost/kernel_model.h"
#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

/// One thread of a GPU does this many instances in the time that arrays take to the host and back.
constexpr double kMostForOneThread = 4096;
constexpr double kCyclesOnHost = 4;
constexpr double kCyclesToFetch = 1e5;

/// Of what no mapping takes: loops, or a statement.
void placeSerially(Tuning& tuning, const transform::LoopName& at,
                   const std::vector<int>& statements, double launches) {
  Draft& draft = tuning.draft;
  double instances = 0;
  for (const int index : statements) instances += draft.instancesOf(index);
  if (instances <= launches * kMostForOneThread && draft.tryApply({transform::ToDevice{at}})) {
    tuning.cost.add(kernelCost(draft, statements, launches, 1, 0));
  } else {
    tuning.cost.cycles += kCyclesOnHost * instances + kCyclesToFetch * launches;
  }
}

/// False where no loop of it was mapped.
bool mapFrom(Tuning& tuning, const Loop& loop) {
  Draft& draft = tuning.draft;
  const auto canRun = [&](int index) { return obstacleOnDevice(draft.scop(), index).empty(); };
  if (std::ranges::all_of(draft.statementsIn(loop), canRun)) {
    for (const auto& rule : rulesOf<stage::Mapping>(kGpu)) {
      if (rule.apply(tuning, draft.chainFrom(loop))) return true;
    }
  }
  const double launches = launchesOf(draft, loop) * draft.extentOf(loop);
  const std::vector<Schedule> children = draft.node(loop).children;
  const std::vector<Loop> inside = draft.loopsInside(loop);
  const std::vector<Loop> left =
      filtered(inside, [&](const Loop& inner) { return !mapFrom(tuning, inner); });
  if (left.size() == inside.size()) return false;
  for (const Loop& inner : left)
    placeSerially(tuning, draft.nameOf(inner), draft.statementsIn(inner), launches);
  for (const Schedule& child : children) {
    if (child.isLeaf())
      placeSerially(tuning, {draft.nameOf(child.statement)}, {child.statement}, launches);
  }
  return true;
}

}  // namespace

void placeKernels(Tuning& tuning) {
  for (const Loop& nest : tuning.nests()) {
    if (!mapFrom(tuning, nest))
      placeSerially(tuning, tuning.draft.nameOf(nest), tuning.draft.statementsIn(nest), 1);
  }
}

}  // namespace tunectl::search
