// Needs a chain whose dependences go back along its inner loops, but only a small distance. Each is
// skewed by the least that lets them all be tiled together.

#include "search/rules/rules.h"

namespace tunectl::search {
namespace {

/// Enough for a stencil of a few elements. Steeper tiles are mostly edge.
constexpr int kLargestSkewSum = 6;

/// Tries the factors for the outer loops that add up to `sum`, from loop `next` on.
bool findSkew(const std::function<bool(const std::vector<int>&)>& works, std::vector<int>& factors,
              size_t next, int sum) {
  if (next + 1 == factors.size()) {
    factors[next] = sum;
    return works(factors);
  }
  for (factors[next] = sum; factors[next] >= 0; --factors[next]) {
    if (findSkew(works, factors, next + 1, sum - factors[next])) return true;
  }
  return false;
}

}  // namespace

bool skewIntoBand(Draft& draft, const Loop& nest) {
  const size_t before = draft.steps().size();
  const Chain chain = draft.chainFrom(nest);
  const std::vector<Pairs> all = pairsInside(draft, nest);
  for (size_t inner = 1; inner < chain.size(); ++inner) {
    const auto works = [&](const std::vector<int>& factors) {
      return std::ranges::all_of(all, [&](const Pairs& pairs) {
        isl::aff gap = pairs.gapAlong(draft.node(chain[inner]));
        for (size_t i = 0; i < inner; ++i)
          gap = gap.add(pairs.gapAlong(draft.node(chain[i])).scale(factors[i]));
        return pairs.set.is_disjoint(model::isNegative(gap));
      });
    };
    std::vector<int> factors(inner);
    int sum = 0;
    while (sum <= kLargestSkewSum && !findSkew(works, factors, 0, sum)) ++sum;
    transform::Skew skew{draft.nameOf(chain[inner])};
    for (size_t i = 0; i < inner; ++i) {
      if (factors[i] > 0) skew.by.terms.push_back({factors[i], chain[i].name});
    }
    // Skews multiply down a deep nest, until the step finds them too steep.
    if (sum > kLargestSkewSum || (sum > 0 && !draft.tryApply({skew}))) break;
  }
  return draft.steps().size() > before;
}

}  // namespace tunectl::search
