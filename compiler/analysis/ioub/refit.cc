// The closed form takes a loop to have extent / size tiles. Where there are only a few, sizes that
// cut the extents evenly do better.

#include <algorithm>
#include <cmath>
#include <tuple>

#include "compiler/analysis/ioub/footprint.h"
#include "compiler/analysis/ioub/ioub.h"

namespace tunectl::analysis {
namespace {

constexpr int kMostSweeps = 6;

double evened(double extent, double size) { return std::ceil(extent / std::ceil(extent / size)); }

/// Gives the loop the largest even size that fits, or 1.
void fill(const Traffic& traffic, const Box& whole, size_t loop, Box& tile) {
  double low = 1;
  for (double high = whole[loop]; low < high;) {
    tile[loop] = std::ceil((low + high) / 2);
    if (traffic.fits(tile)) {
      low = tile[loop];
    } else {
      high = tile[loop] - 1;
    }
  }
  tile[loop] = evened(whole[loop], low);
}

}  // namespace

Tiling refit(const Band& band, const Tiling& tiling, const Cache& cache,
             const std::vector<bool>& pinned) {
  const Traffic traffic(band, cache);
  const Box whole = boxOf(band.extents);
  Box best = boxOf(tiling.sizes);
  double least = traffic.loads(whole, tiling.order, best, Edges::Clipped);
  const auto trade = [&](size_t loop, size_t other) {
    const Box start = best;
    const auto largest = static_cast<int64_t>(std::min(whole[loop], 8 * start[loop]));
    for (int64_t size = 1; size <= largest; size += 1 + size / 16) {
      Box tile = start;
      tile[loop] = evened(whole[loop], static_cast<double>(size));
      fill(traffic, whole, other, tile);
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
