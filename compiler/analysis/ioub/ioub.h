#pragma once

// IOUB: an upper bound on the loads of a tiled permutable band, and the tiling that minimises it
// (Olivry et al., PLDI 2021). Loops are named by their position in the band.

#include <cstdint>
#include <string>
#include <vector>

namespace tunectl::analysis {

/// One subscript of a group of references that differ only by constants.
struct Subscript {
  std::vector<int64_t> coefficients;  ///< One per loop.
  int64_t spread = 0;                 ///< The largest constant less the smallest.
};

struct BandArray {
  std::string name;
  std::vector<Subscript> subscripts;  ///< The last one is contiguous in memory.
  int64_t elementSize = 1;            ///< In the unit of capacities: words, or bytes.
  bool isRead = true;                 ///< What is only written takes room, but no loads.
};

struct Band {
  std::vector<int64_t> extents;
  std::vector<BandArray> arrays;
};

/// Tile loops, outermost first.
using Order = std::vector<int>;

struct Tiling {
  Order order;
  std::vector<int64_t> sizes;  ///< By loop, not by place in the order.
};

struct Cache {
  int64_t capacity;
  int64_t line = 1;   ///< Rows of a footprint are rounded up to whole lines.
  double weight = 1;  ///< The cost of loading one unit into it: its inverse bandwidth.
};

/// The orders that pruning by reuse leaves.
std::vector<Order> survivingOrders(const Band& band);

/// What all arrays touch in one tile.
double footprint(const Band& band, const std::vector<int64_t>& sizes, int64_t line = 1);

enum class Edges {
  Fractional,  ///< A loop has extent / size tiles: the closed form.
  Clipped,     ///< Whole tiles, the last one cut short: the count that a schedule attains.
};

/// The best sizes for each surviving order, cheapest first. A size is a multiple of its loop's
/// granule (a register tile, say) or covers the loop. Takes about a millisecond.
std::vector<Tiling> solve(const Band& band, const Cache& cache,
                          const std::vector<int64_t>& granules = {});

/// Trades the sizes of loops that are not pinned against each other, for the clipped count.
Tiling refit(const Band& band, const Tiling& tiling, const Cache& cache,
             const std::vector<bool>& pinned);

/// The units that any perfect nest of tile loops loads into an LRU-like cache. `nest` lists its
/// loops, outermost first, each with the number of iterations of its band loop that one step takes.
struct NestLoop {
  int loop;
  int64_t step;
};
double nestLoads(const Band& band, const std::vector<NestLoop>& nest, const Cache& cache);

}  // namespace tunectl::analysis
