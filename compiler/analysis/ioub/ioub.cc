#include "compiler/analysis/ioub/ioub.h"

#include <algorithm>
#include <cmath>

#include "compiler/analysis/ioub/footprint.h"

namespace tunectl::analysis {
namespace {

Box clippedTo(const Box& whole, Box box) {
  for (size_t loop = 0; loop < box.size(); ++loop) box[loop] = std::min(box[loop], whole[loop]);
  return box;
}

/// How many tiles cover `extent` when each of its tiles of `parent` is cut into tiles of `step`.
double tileCount(double extent, double parent, double step) {
  return std::floor(extent / parent) * std::ceil(parent / step) +
         std::ceil(std::fmod(extent, parent) / step);
}

}  // namespace

double footprint(const Band& band, const std::vector<int64_t>& sizes, int64_t line) {
  return Traffic(band, {0, line}).footprint(clippedTo(boxOf(band.extents), boxOf(sizes)));
}

double loads(const Band& band, const Tiling& tiling, const Cache& cache, Edges edges) {
  const Box whole = boxOf(band.extents);
  return Traffic(band, cache)
      .loads(whole, tiling.order, clippedTo(whole, boxOf(tiling.sizes)), edges);
}

// An LRU cache keeps data from one iteration of a loop to the next only if all that the iteration
// touches fits, whichever array it belongs to. So the outermost such loop carries all the reuse.
double nestLoads(const Band& band, const std::vector<NestLoop>& nest, const Cache& cache) {
  const Traffic traffic(band, cache);
  const Box whole = boxOf(band.extents);
  Box fullTile = whole;
  Box meanTile = whole;
  double tiles = 1;
  if (traffic.fits(whole)) return traffic.footprint(whole);

  for (const auto [loop, nominalStep] : nest) {
    const double step = std::clamp(static_cast<double>(nominalStep), 1.0, fullTile[loop]);
    const double mean = whole[loop] / tileCount(whole[loop], fullTile[loop], step);
    const double steps = std::max(1.0, meanTile[loop] / mean);
    fullTile[loop] = step;
    meanTile[loop] /= steps;
    if (traffic.fits(fullTile)) {
      double sweep = 0;
      for (const Footprint& array : traffic.arrays()) {
        const double fresh = 1 - array.sharedFraction(meanTile, loop, meanTile[loop]);
        sweep += array.size(meanTile) * (1 + (steps - 1) * fresh);
      }
      return tiles * sweep;
    }
    tiles *= steps;
  }
  return tiles * traffic.footprint(meanTile);
}

}  // namespace tunectl::analysis
