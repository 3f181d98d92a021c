// Needs a loop that repeats sweeps over arrays of structs, or over the colours of a grid. Around
// all of it they get a copy with each field or colour in rows of its own, so that lanes need no
// shuffles. So do arrays that branches update, whose copy takes stores with no mask.

#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

/// Filling and draining the copy take as long as a few sweeps.
constexpr int64_t kLeastSteps = 6;
constexpr double kCyclesPerElement = 3;

/// Whether the innermost loop leaps over other fields.
bool leapsFields(const Draft& draft, const Motion& motion) {
  const ir::Array& array = draft.scop().array(motion.access->array());
  if (array.isTemporary) return false;
  const size_t loop = filtered(draft.around(motion.statement), &Schedule::isRolled).size() - 1;
  for (size_t i = 0; i < motion.strides.size(); ++i) {
    const Expr& stride = array.strides[i];
    const bool isOfStruct = stride && stride->op == Op::Integer && stride->value > 1 &&
                            stride->value * sizeOf(array.element) <= Family::kLargestStruct;
    if (isOfStruct && motion.strides[i][loop] != 0) return true;
  }
  return false;
}

/// The arrays in whose rows each innermost loop leaps by the same few elements.
NameSet arraysOfColours(const Draft& draft, const std::vector<Motion>& motions) {
  std::map<std::string, std::set<int64_t>> leaps;
  for (const Motion& motion : motions) {
    const size_t loop = filtered(draft.around(motion.statement), &Schedule::isRolled).size() - 1;
    if (motion.changesColumnAlong(loop) && !motion.hidden.contains(loop) &&
        !writesBoundary(draft, motion.statement))
      leaps[motion.access->array()].insert(
          motion.changesRowAlong(loop) ? 0 : motion.strides.back()[loop]);
  }
  NameSet arrays;
  for (const auto& [array, all] : leaps) {
    const int64_t leap = std::abs(*all.begin());
    if (all.size() == 1 && leap > 1 && leap <= model::Layout::kMostWays) arrays.insert(array);
  }
  return arrays;
}

Step stageOf(const Tuning& tuning, const std::string& array) {
  return transform::Stage{array, {tuning.draft.nameOf(tuning.statements[0])}};
}

}  // namespace

void chooseRecords(Tuning& tuning) {
  Draft& draft = tuning.draft;
  const std::vector<Loop> nests = tuning.nests();
  if (nests.size() != 1 || repeatsOf(draft, draft.chainFrom(nests[0])) == 0 ||
      draft.extentOf(nests[0]) < kLeastSteps)
    return;
  const std::vector<Motion> motions = motionsOf(draft, tuning.statements);
  NameSet arrays = arraysOfColours(draft, motions);
  for (const Motion& motion : motions) {
    if (leapsFields(draft, motion) || storesUnderMask(draft, motion.statement, *motion.access))
      arrays.insert(motion.access->array());
  }
  std::erase_if(arrays,
                [&](const std::string& array) { return !draft.allows({stageOf(tuning, array)}); });
  if (arrays.empty() || tuning.chooser.pick({"", "records"}, {1, 0}, Decision::Kind::Fork) == 0)
    return;
  for (const std::string& array : arrays) draft.expectStage(array);
}

void stageRecords(Tuning& tuning) {
  Draft& draft = tuning.draft;
  for (const std::string& array : NameSet(draft.expectedStages())) {
    tuning.isRejected = !draft.tryApply({stageOf(tuning, array)});
    if (tuning.isRejected) return;
    const isl::set elements = draft.plan().copies.back().region.range();
    tuning.cost.cycles +=
        kCyclesPerElement * model::estimateVolume(poly::fixParameters(
                                elements, likelyValues(draft.scop(), draft.target().sizes)));
  }
}

}  // namespace tunectl::search
