#include "compiler/analysis/ioub/footprint.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

namespace tunectl::analysis {
namespace {

/// What one run of `loop` loads, when it takes `whole` iterations in steps of box[loop].
double clippedSweep(const Footprint& array, Box& box, int loop, double whole) {
  const double step = box[loop];
  const double first = array.size(box);
  const double shared = first * array.sharedFraction(box, loop, step);
  double loads = first + (std::floor(whole / step) - 1) * (first - shared);
  if (const double rest = std::fmod(whole, step); rest > 0) {
    box[loop] = rest;
    loads += std::max(0.0, array.size(box) - shared);
    box[loop] = step;
  }
  return loads;
}

/// Sums the last of `loops` over the full and the clipped tiles of those before it.
double clippedLoads(const Footprint& array, Box& box, std::span<const int> loops,
                    const Box& whole) {
  const int loop = loops.front();
  if (loops.size() == 1) return clippedSweep(array, box, loop, whole[loop]);
  const double step = box[loop];
  const double full = clippedLoads(array, box, loops.subspan(1), whole);
  if (!array.uses(loop)) return std::ceil(whole[loop] / step) * full;
  double loads = std::floor(whole[loop] / step) * full;
  if (const double rest = std::fmod(whole[loop], step); rest > 0) {
    box[loop] = rest;
    loads += clippedLoads(array, box, loops.subspan(1), whole);
    box[loop] = step;
  }
  return loads;
}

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

Box boxOf(const std::vector<int64_t>& sizes) {
  Box box;
  box.reserve(sizes.size());
  for (const int64_t size : sizes) box.push_back(std::max<int64_t>(size, 1));
  return box;
}

Footprint::Footprint(const BandArray& array, int64_t line) : isRead_(array.isRead) {
  for (const Subscript& subscript : array.subscripts) {
    Dimension dimension{{}, static_cast<double>(subscript.spread), 1, 1};
    for (size_t loop = 0; loop < subscript.coefficients.size(); ++loop) {
      const auto stride = static_cast<double>(std::abs(subscript.coefficients[loop]));
      if (stride > 0) dimension.terms.push_back({static_cast<int>(loop), stride});
    }
    dimensions_.push_back(std::move(dimension));
  }
  if (dimensions_.empty()) dimensions_.push_back({{}, 0, 1, 1});
  dimensions_.back().unit = array.elementSize;
  dimensions_.back().line = line;
}

bool Footprint::uses(int loop) const {
  return std::ranges::any_of(dimensions_, [&](const Dimension& dimension) {
    return std::ranges::find(dimension.terms, loop, &Term::loop) != dimension.terms.end();
  });
}

Footprint::Reach Footprint::reach(const Dimension& dimension, const Box& box) {
  double range = 1 + dimension.spread;
  double points = range;
  for (const Term& term : dimension.terms) {
    range += term.stride * (box[term.loop] - 1);
    points *= box[term.loop];
  }
  double hull = range * dimension.unit;
  if (dimension.line > 1) hull = std::ceil(hull / dimension.line) * dimension.line;
  if (points >= range) return {hull, true};
  const double scattered = points * std::max(dimension.unit, dimension.line);
  return {std::min(hull, scattered), hull <= scattered};
}

double Footprint::size(const Box& box) const {
  double size = 1;
  for (const Dimension& dimension : dimensions_) size *= reach(dimension, box).length;
  return size;
}

double Footprint::sharedFraction(const Box& box, int loop, double step) const {
  double fraction = 1;
  for (const Dimension& dimension : dimensions_) {
    const auto term = std::ranges::find(dimension.terms, loop, &Term::loop);
    if (term == dimension.terms.end()) continue;
    const auto [length, dense] = reach(dimension, box);
    const double shift = term->stride * step * dimension.unit;
    if (shift >= length) return 0;
    // Scattered points meet their shifted selves only within a line.
    fraction *= std::max(0.0, 1 - shift / (dense ? length : dimension.line));
  }
  return fraction;
}

Traffic::Traffic(const Band& band, const Cache& cache) : capacity_(cache.capacity) {
  for (const BandArray& array : band.arrays) arrays_.emplace_back(array, cache.line);
}

double Traffic::footprint(const Box& box) const {
  double total = 0;
  for (const Footprint& array : arrays_) total += array.size(box);
  return total;
}

void Traffic::fill(Box& tile, size_t loop, double whole, double granule) const {
  double low = 1;
  for (double high = std::ceil(whole / granule); low < high;) {
    // Sizes span orders of magnitude, and small ones are the common answer.
    const double middle = std::clamp(std::ceil(std::sqrt(low * high)), low + 1, high);
    tile[loop] = std::min(whole, middle * granule);
    if (fits(tile)) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  tile[loop] = std::min(whole, low * granule);
}

void Traffic::listResidences(const Box& whole, const Order& order, const Box& tile) const {
  const size_t depth = order.size();
  residences_.resize(arrays_.size() * depth);
  box_ = tile;
  double outerSteps = 1;
  for (const int loop : order) outerSteps *= whole[loop] / tile[loop];
  for (size_t level = 0; level < depth; ++level) {
    const int loop = order[depth - 1 - level];
    const double steps = whole[loop] / tile[loop];
    outerSteps /= steps;
    for (size_t a = 0; a < arrays_.size(); ++a) {
      const double size = arrays_[a].size(box_);
      const double fresh = size * (1 - arrays_[a].sharedFraction(box_, loop, tile[loop]));
      const double loads = outerSteps * (size + (steps - 1) * fresh);
      residences_[a * depth + level] = {size, arrays_[a].isRead() ? loads : 0};
    }
    box_[loop] = whole[loop];
  }
}

/// Gives spare room to whichever array saves the most loads for each unit that it takes.
void Traffic::shareCapacity(size_t depth, double spare) const {
  constexpr double kRounding = 1e-9;
  levels_.assign(arrays_.size(), 0);
  while (true) {
    double bestYield = 0;
    size_t best = 0;
    for (size_t a = 0; a < arrays_.size(); ++a) {
      const Residence& held = residences_[a * depth + levels_[a]];
      for (size_t at = a * depth + levels_[a] + 1; at < (a + 1) * depth; ++at) {
        const double room = residences_[at].size - held.size;
        const double saved = held.loads - residences_[at].loads;
        if (room > spare) break;
        const double yield = saved / std::max(room, kRounding);
        if (saved > kRounding * held.loads && yield > bestYield) {
          bestYield = yield;
          best = at;
        }
      }
    }
    if (bestYield == 0) return;
    const size_t a = best / depth;
    spare -= residences_[best].size - residences_[a * depth + levels_[a]].size;
    levels_[a] = best % depth;
  }
}

double Traffic::loads(const Box& whole, const Order& order, const Box& tile, Edges edges) const {
  const double used = footprint(tile);
  if (used > capacity_) return std::numeric_limits<double>::infinity();
  const size_t depth = order.size();
  if (depth == 0) return used;
  listResidences(whole, order, tile);
  shareCapacity(depth, capacity_ - used);

  double total = 0;
  for (size_t a = 0; a < arrays_.size(); ++a) {
    if (edges == Edges::Fractional || !arrays_[a].isRead()) {
      total += residences_[a * depth + levels_[a]].loads;
      continue;
    }
    const size_t stepping = depth - levels_[a];
    box_ = tile;
    for (size_t place = stepping; place < depth; ++place) box_[order[place]] = whole[order[place]];
    total += clippedLoads(arrays_[a], box_, std::span(order).first(stepping), whole);
  }
  return total;
}

double footprint(const Band& band, const std::vector<int64_t>& sizes, int64_t line) {
  return Traffic(band, {0, line}).footprint(clippedTo(boxOf(band.extents), boxOf(sizes)));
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
