// Needs loops that repeat sweeps over the rows or planes of some fields, between which dependences
// reach a few rows. The sweeps become one loop over rows, which is skewed by the repeats, so that a
// wave of many sweeps can pass through the fields once. What updates a boundary runs as the wave
// comes by its row. The loops within a row stay whole. Rows that wrap around are folded first.

#include "search/rules/layouts/folding.h"
#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

/// Two sweeps of eighth order, and a boundary after each.
constexpr int kSteepestWave = 12;

/// Whether its fields have one dimension, so that their rows are points.
bool isLine(const Draft& draft, const Loop& nest, size_t repeats) {
  return depthOf(draft.node(nest)) == static_cast<int>(repeats) + 1;
}

/// For each field, the subscript that the outer loop of its deepest sweep runs along.
std::map<std::string, size_t> rowSubscripts(const Draft& draft, const Loop& nest, size_t repeats) {
  std::map<std::string, size_t> subscripts;
  std::map<std::string, size_t> deepest;
  const size_t inRow = isLine(draft, nest, repeats) ? 0 : 1;
  for (const Motion& motion : motionsOf(draft, draft.statementsIn(nest))) {
    const std::string& array = motion.access->array();
    const size_t depth = draft.around(motion.statement).size();
    if (!motion.access->isWrite || draft.scop().array(array).isTemporary ||
        depth <= repeats + inRow || depth <= deepest[array])
      continue;
    const size_t subscript = indexOf(motion.strides, true, [&](const std::vector<int64_t>& byLoop) {
      return byLoop[repeats] != 0;
    });
    if (subscript + inRow >= motion.strides.size()) continue;
    deepest[array] = depth;
    subscripts[array] = subscript;
  }
  return subscripts;
}

/// Gives each boundary that lies across the rows a loop over its one row, and returns those.
std::vector<Loop> pinBoundaries(Draft& draft, const Loop& nest) {
  const auto subscripts = rowSubscripts(draft, nest, repeatsOf(draft, draft.chainFrom(nest)));
  std::vector<Loop> pinned;
  for (const int index : draft.statementsIn(nest)) {
    const auto& accesses = draft.statement(index).accesses;
    const auto written = std::ranges::find_if(accesses, [&](const Access& access) {
      return access.isWrite && subscripts.contains(access.array());
    });
    if (written == accesses.end()) continue;
    const auto subscript = static_cast<int64_t>(subscripts.at(written->array()));
    if (draft.tryApply({transform::Pin{draft.nameOf(index), subscript + 1}}))
      pinned.push_back(loopOf(*draft.around(index).back(), index));
  }
  return pinned;
}

bool raise(Draft& draft, const Loop& row, size_t repeats) {
  for (size_t depth = repeats; depth < draft.outside(row).size(); ++depth)
    distributeLoop(draft, loopOf(*draft.outside(row)[depth], row.statement));
  Chain order = {row};
  for (const Schedule* loop : draft.outside(row) | std::views::drop(repeats))
    order.push_back(loopOf(*loop, row.statement));
  return order.size() == 1 || draft.tryApply({permutation(draft, order)}, {row.statement});
}

/// What stands between the sweeps, such as the reset of a residual, gets loops of its own where it
/// can. Returns the nest of the sweeps.
Loop withoutLoneStatements(Draft& draft, const Loop& nest, size_t repeats) {
  const Loop last = draft.chainFrom(nest)[repeats - 1];
  if (std::ranges::none_of(draft.node(last).children, &Schedule::isLeaf)) return nest;
  const Loop sweeps = loopOf(draft.node(nest), draft.deepestIn(draft.node(nest)));
  distributeLoop(draft, nest, Bodies::Keep);
  return sweeps;
}

bool pipeline(Draft& draft, const Loop& whole, const NewRows& prepared) {
  const size_t repeats = repeatsOf(draft, draft.chainFrom(whole));
  if (repeats == 0 || rowSubscripts(draft, whole, repeats).empty()) return false;
  // A line with no boundaries needs only a shape.
  const auto isInside = [&](const Loop& row) { return draft.node(whole).holds(row.statement); };
  if (isLine(draft, whole, repeats) && std::ranges::none_of(prepared.pinned, isInside))
    return false;
  const Loop nest = withoutLoneStatements(draft, whole, repeats);
  if (repeatsOf(draft, draft.chainFrom(nest)) != repeats) return false;
  const Loop last = draft.chainFrom(nest)[repeats - 1];
  for (const Loop& row : prepared.pinned) {
    if (draft.node(nest).holds(row.statement) && !raise(draft, row, repeats)) return false;
  }
  for (const Loop& half : prepared.far) {
    if (draft.node(nest).holds(half.statement) &&
        !draft.tryApply({transform::Reverse{draft.nameOf(half)}}, draft.statementsIn(half)))
      return false;
  }
  const std::vector<Loop> sweeps = draft.loopsInside(last);
  if (sweeps.size() != draft.node(last).children.size()) return false;
  for (const Loop& sweep : sweeps | std::views::drop(1)) {
    if (!fusePair(draft, sweeps[0], sweep)) return false;
  }
  Chain band = draft.chainFrom(nest);
  band.resize(repeats + 1);
  return skewIntoBand(draft, band, kSteepestWave) && isBand(draft, band);
}

bool hidesRows(const Draft& draft, const Loop& nest, size_t repeats) {
  return std::ranges::any_of(motionsOf(draft, draft.statementsIn(nest)), [&](const Motion& motion) {
    return motion.hidden.contains(repeats) && motion.changesRowAlong(repeats);
  });
}

/// Takes the rewrites that let a wave pass through the nest, if there are any.
void prepare(Draft& draft, const Loop& nest, NewRows& prepared) {
  const Chain chain = draft.chainFrom(nest);
  const size_t repeats = repeatsOf(draft, chain);
  Draft attempt = draft;
  NewRows own = {pinBoundaries(attempt, nest)};
  if (repeats == 0 || (own.pinned.empty() && !hidesRows(draft, nest, repeats))) return;
  const auto works = [&] {
    Draft trial = attempt;
    return pipeline(trial, nest, own);
  };
  if (!works() && !(halveSweeps(attempt, chain[repeats - 1], own) && works())) return;
  draft = std::move(attempt);
  extend(prepared.pinned, own.pinned);
  extend(prepared.far, own.far);
}

}  // namespace

bool pipelineRows(Draft& draft) {
  NewRows prepared;
  for (const Loop& nest : draft.loopsInside(kRoot)) prepare(draft, nest, prepared);
  // Rewrites start the order afresh, so they all come first.
  bool any = false;
  for (const Loop& nest : draft.loopsInside(kRoot)) {
    Draft attempt = draft;
    if (!pipeline(attempt, nest, prepared)) continue;
    draft = std::move(attempt);
    any = true;
  }
  return any;
}

}  // namespace tunectl::search
