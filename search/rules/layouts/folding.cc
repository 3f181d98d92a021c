#include "search/rules/layouts/folding.h"

#include "search/nest/moves.h"

namespace tunectl::search {
namespace {

/// The piece that holds at the target's sizes, if it is a plain sum.
std::optional<isl::aff> likelyPiece(const Draft& draft, const isl::pw_aff& value) {
  const ir::Sizes sizes = likelyValues(draft.scop(), draft.target().sizes);
  std::optional<isl::aff> found;
  value.foreach_piece([&](const isl::set& where, const isl::multi_aff& piece) {
    if (!poly::fixParameters(where, sizes).is_empty() && !poly::hasFloors(piece.at(0)))
      found = piece.at(0);
  });
  return found;
}

/// The values of a loop, for the statement that names it.
isl::set valuesOf(const Draft& draft, const Loop& loop) {
  return draft.statement(loop.statement)
      .domain.apply(draft.node(loop).rows.at(loop.statement).value.as_map());
}

/// Returns the far half.
std::optional<Loop> halve(Draft& draft, const Loop& loop, const transform::Sum& ends) {
  const int firstNew = std::ssize(draft.scop().statements);
  if (!draft.tryApply({transform::Halve{draft.nameOf(loop), ends}})) return std::nullopt;
  const auto isNew = [&](const Loop& one) { return one.statement >= firstNew; };
  const std::vector<Loop> made = filtered(draft.loopsBelow(kRoot), isNew);
  return made.back();
}

}  // namespace

bool halveSweeps(Draft& draft, const Loop& repeats, NewRows& rows) {
  const auto isBoundary = [&](const Loop& loop) {
    return contains(rows.pinned, loop.statement, &Loop::statement);
  };
  const std::vector<Loop> sweeps = filtered(draft.loopsInside(repeats), std::not_fn(isBoundary));
  if (sweeps.empty()) return false;
  const Loop widest = std::ranges::max(
      sweeps, {}, [&](const Loop& one) { return draft.instancesOf(one.statement); });
  const isl::set values = valuesOf(draft, widest);
  const auto piece = likelyPiece(draft, poly::minimum(values, 0).add(poly::maximum(values, 0)));
  if (!piece || poly::terms(*piece).denominator != 1) return false;
  const transform::Sum ends = sumOf(poly::terms(*piece), draft.statement(widest.statement));

  const ir::Sizes sizes = likelyValues(draft.scop(), draft.target().sizes);
  const auto twiceMiddleOf = [&](const Loop& loop) {
    const isl::set likely = poly::fixParameters(valuesOf(draft, loop), sizes);
    return likely.dim_min_val(0).add(likely.dim_max_val(0));
  };
  const isl::val twiceMiddle = twiceMiddleOf(widest);
  for (const Loop& sweep : sweeps) {
    const std::vector<int> whole = draft.statementsIn(sweep);
    const std::optional<Loop> far = halve(draft, sweep, ends);
    // Sweeps that run against each other have no middle in common.
    const auto hasNearHalf = [&](int index) { return contains(draft.scop().running(), index); };
    if (!far || !std::ranges::all_of(whole, hasNearHalf)) return false;
    rows.far.push_back(*far);
  }
  for (Loop& row : rows.pinned) {
    if (!twiceMiddleOf(row).gt(twiceMiddle)) continue;
    const int near = row.statement;
    const int far = std::ssize(draft.scop().statements);
    if (!draft.tryApply({transform::Halve{draft.nameOf(row), ends}}) ||
        contains(draft.scop().running(), near))
      return false;
    row.statement = far;
    rows.far.push_back(row);
  }
  return true;
}

}  // namespace tunectl::search
