// Solves for tile sizes. The closed form is close to a geometric program, whose optimum lies where
// the tile just fills the cache, so a descent that trades one size for another along that boundary
// finds it. Working on whole granules throughout leaves nothing to round.

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>
#include <utility>

#include "compiler/analysis/ioub/footprint.h"

namespace tunectl::analysis {
namespace {

/// A factor of 1 moves by one granule.
constexpr std::array kFactors = {4.0, 2.0, 1.4, 1.15, 1.05, 1.0};

double evened(double extent, double size) { return std::ceil(extent / std::ceil(extent / size)); }

/// Improves the tile of one order.
class Descent {
 public:
  Descent(const Box& whole, const Box& granules, const Traffic& traffic, const Order& order)
      : whole_(whole), granules_(granules), traffic_(traffic), order_(order), tile_(granules) {
    growEvenly();
    cost_ = traffic_.loads(whole_, order_, tile_, Edges::Fractional);
  }

  const Box& tile() const { return tile_; }

  void descend() {
    constexpr int kMostSweeps = 12;
    for (const double factor : kFactors) {
      int sweeps = 0;
      while (sweeps < kMostSweeps && sweep(factor)) ++sweeps;
    }
  }

 private:
  double sized(size_t loop, double granuleCount) const {
    return std::min(whole_[loop], std::max(1.0, granuleCount) * granules_[loop]);
  }
  double granulesIn(size_t loop) const { return std::ceil(tile_[loop] / granules_[loop]); }
  double grown(size_t loop, double factor) const {
    return sized(loop, std::max(granulesIn(loop) + 1, std::round(granulesIn(loop) * factor)));
  }
  double shrunk(size_t loop, double factor) const {
    return sized(loop, std::min(granulesIn(loop) - 1, std::round(granulesIn(loop) / factor)));
  }

  void growEvenly() {
    for (bool grew = true; grew;) {
      grew = false;
      for (size_t loop = 0; loop < tile_.size(); ++loop) {
        const double before = std::exchange(tile_[loop], grown(loop, 2));
        if (!traffic_.fits(tile_)) tile_[loop] = before;
        grew = grew || tile_[loop] != before;
      }
    }
  }

  bool accept(const Box& tile) {
    constexpr double kLeastGain = 1e-7;
    if (tile == tile_) return false;
    const double cost = traffic_.loads(whole_, order_, tile, Edges::Fractional);
    if (!(cost < cost_ * (1 - kLeastGain))) return false;
    cost_ = cost;
    tile_ = tile;
    return true;
  }

  /// Changes each size in turn, alone and with each other size taking up the difference.
  bool sweep(double factor) {
    bool improved = false;
    Box tile;
    for (size_t loop = 0; loop < whole_.size(); ++loop) {
      for (const double size : {shrunk(loop, factor), grown(loop, factor)}) {
        if (size == tile_[loop]) continue;
        for (size_t other = 0; other < whole_.size(); ++other) {
          tile = tile_;
          tile[loop] = size;
          if (other != loop) traffic_.fill(tile, other, whole_[other], granules_[other]);
          improved = accept(tile) || improved;
        }
      }
    }
    return improved;
  }

  const Box& whole_;
  const Box& granules_;
  const Traffic& traffic_;
  const Order& order_;
  Box tile_;
  double cost_ = 0;
};

}  // namespace

std::vector<Tiling> solve(const Band& band, const Cache& cache,
                          const std::vector<int64_t>& granules) {
  const Box whole = boxOf(band.extents);
  Box smallest = boxOf(granules);
  smallest.resize(whole.size(), 1);
  std::ranges::transform(smallest, whole, smallest.begin(), std::ranges::min);
  const Traffic traffic(band, cache);
  std::vector<Tiling> tilings;
  for (const Order& order : survivingOrders(band)) {
    Descent descent(whole, smallest, traffic, order);
    descent.descend();
    tilings.push_back({order, {descent.tile().begin(), descent.tile().end()}});
  }
  std::ranges::sort(tilings, {}, [&](const Tiling& tiling) {
    return std::pair(traffic.loads(whole, tiling.order, boxOf(tiling.sizes), Edges::Clipped),
                     tiling.order);
  });
  return tilings;
}

// The closed form takes a loop to have extent / size tiles. Where there are only a few, sizes that
// cut the extents evenly do better.
Tiling refit(const Band& band, const Tiling& tiling, const Cache& cache,
             const std::vector<bool>& pinned) {
  constexpr int kMostSweeps = 6;
  const Traffic traffic(band, cache);
  const Box whole = boxOf(band.extents);
  Box best = boxOf(tiling.sizes);
  double least = traffic.loads(whole, tiling.order, best, Edges::Clipped);
  const auto trade = [&](size_t loop, size_t other) {
    const Box start = best;
    const auto largest = static_cast<int64_t>(std::min(whole[loop], 8 * start[loop]));
    for (int64_t size = 1; size <= largest; size += 1 + size / 16) {
      Box tile = start;
      tile[loop] = evened(whole[loop], size);
      traffic.fill(tile, other, whole[other]);
      tile[other] = evened(whole[other], tile[other]);
      const double loads = traffic.loads(whole, tiling.order, tile, Edges::Clipped);
      if (loads < least) std::tie(least, best) = std::tie(loads, tile);
    }
  };
  for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
    const double before = least;
    for (size_t loop = 0; loop < whole.size(); ++loop) {
      for (size_t other = 0; other < whole.size(); ++other) {
        if (other != loop && !pinned[loop] && !pinned[other]) trade(loop, other);
      }
    }
    if (!(least < before)) break;
  }
  return {tiling.order, {best.begin(), best.end()}};
}

}  // namespace tunectl::analysis
