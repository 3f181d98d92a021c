// Prunes the orders of a band's tile loops by the reuse that each loop carries.

#include <algorithm>
#include <cmath>
#include <iterator>
#include <set>

#include "compiler/analysis/ioub/ioub.h"

namespace tunectl::analysis {
namespace {

struct LoopReuse {
  int loop;
  std::set<size_t> arrays;
};

/// The loop is absent from the subscript, or is the short one in a sum.
bool barelyGrows(const Band& band, const Subscript& subscript, size_t loop) {
  const auto reach = [&](size_t k) {
    return std::abs(static_cast<double>(subscript.coefficients[k])) * band.extents[k];
  };
  if (subscript.coefficients[loop] == 0) return true;
  for (size_t other = 0; other < band.extents.size(); ++other) {
    if (reach(other) > reach(loop)) return true;
  }
  return false;
}

/// Loops with equal sets are interchangeable, so the one that is innermost already stands for all.
bool isWorthBranching(const std::vector<LoopReuse>& remaining, const LoopReuse& candidate) {
  return !candidate.arrays.empty() && std::ranges::none_of(remaining, [&](const LoopReuse& other) {
    return std::ranges::includes(other.arrays, candidate.arrays) &&
           (other.arrays.size() > candidate.arrays.size() || other.loop > candidate.loop);
  });
}

/// Orders of the remaining loops, built from the inside out.
std::vector<Order> ordersOf(const std::vector<LoopReuse>& remaining) {
  std::vector<Order> orders;
  for (auto inner = remaining.rbegin(); inner != remaining.rend(); ++inner) {
    if (!isWorthBranching(remaining, *inner)) continue;
    std::vector<LoopReuse> outer;
    for (const LoopReuse& other : remaining) {
      if (other.loop == inner->loop) continue;
      std::set<size_t> both;
      std::ranges::set_intersection(other.arrays, inner->arrays, std::inserter(both, both.end()));
      outer.push_back({other.loop, std::move(both)});
    }
    for (Order& order : ordersOf(outer)) {
      order.push_back(inner->loop);
      orders.push_back(std::move(order));
    }
  }
  if (orders.empty()) {
    Order& asWritten = orders.emplace_back();
    for (const LoopReuse& reuse : remaining) asWritten.push_back(reuse.loop);
  }
  return orders;
}

}  // namespace

std::vector<Order> survivingOrders(const Band& band) {
  std::vector<LoopReuse> loops;
  for (size_t loop = 0; loop < band.extents.size(); ++loop) {
    LoopReuse reuse{static_cast<int>(loop), {}};
    for (size_t a = 0; a < band.arrays.size(); ++a) {
      const auto barely = [&](const Subscript& s) { return barelyGrows(band, s, loop); };
      if (std::ranges::all_of(band.arrays[a].subscripts, barely)) reuse.arrays.insert(a);
    }
    loops.push_back(std::move(reuse));
  }
  return ordersOf(loops);
}

}  // namespace tunectl::analysis
