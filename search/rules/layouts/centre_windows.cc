// Needs a loop that stays near one around it, as from `x - r` to `x + r`, clamped or not. Counted
// from there, it is the same short loop for every `x`, and can be unrolled or go outside.

#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

/// A window is at least so many times shorter than all that it passes over.
constexpr int64_t kLeastRatio = 8;

/// What a layout has skewed, it has skewed for a reason.
bool followsOneIterator(const std::pair<const int, model::Row>& row) {
  if (poly::hasFloors(row.second.value)) return false;
  const std::vector<int64_t> factors = poly::terms(row.second.value).variables;
  return std::ranges::count(factors, 0) + 1 == std::ssize(factors);
}

int64_t longestRunOf(const Draft& draft, const Loop& loop, int index, const isl::set& domain) {
  const int depth = static_cast<int>(draft.outside(loop).size());
  const isl::map runs =
      poly::splitAfter(domain.apply(prefixOf(draft.plan(), index, depth + 1)), depth);
  return poly::integer(runs.reverse().apply_range(runs).deltas().dim_max_val(0)).value_or(0) + 1;
}

void centre(Draft& draft, const Loop& loop) {
  const int index = draft.deepestIn(draft.node(loop));
  const isl::set domain = likelyDomain(draft.scop(), index, draft.target().sizes);
  const auto countOf = [&](const isl::aff& value) {
    const isl::set values = domain.apply(value.as_map());
    return poly::integer(values.dim_max_val(0).sub(values.dim_min_val(0))).value_or(0) + 1;
  };
  const model::Row own = draft.node(loop).rows.at(index);
  const int64_t whole = countOf(own.value);
  if (whole < 2 * kLeastRatio) return;
  const int64_t longest = longestRunOf(draft, loop, index, domain);
  for (const Schedule* outer : draft.outside(loop)) {
    const model::Row& around = outer->rows.at(index);
    for (const int64_t pace : {1, -1, 2}) {
      // Two loops through one block stay near each other too, but neither follows the other.
      const int64_t window = countOf(own.value.sub(around.value.scale(pace)));
      if (kLeastRatio * window > whole || 2 * window > 3 * longest) continue;
      return draft.offer(
          {transform::Skew{{draft.nameOf(index), own.name}, {{{-pace, around.name}}}}});
    }
  }
}

}  // namespace

void centreWindows(Draft& draft) {
  for (const Loop& loop : draft.loopsBelow(kRoot)) {
    if (!draft.outside(loop).empty() &&
        std::ranges::all_of(draft.node(loop).rows, followsOneIterator))
      centre(draft, loop);
  }
}

}  // namespace tunectl::search
