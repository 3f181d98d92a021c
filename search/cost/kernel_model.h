#pragma once

// What a nest costs on a GPU, and the tiles that suit its registers and its shared memory.

#include "search/cost/cache_tiles.h"
#include "search/nest/properties.h"

namespace tunectl::search {

/// How one loop of a kernel is cut.
struct Side {
  int64_t threads = 1;  ///< Of a block.
  int64_t cells = 1;    ///< Iterations for each thread.

  int64_t size() const { return threads * cells; }
};

struct KernelTile {
  Side across;  ///< Neighbouring threads differ along this loop.
  Side down;
  int64_t depth = 0;  ///< Iterations of a sum that one fill of shared memory serves; 0 for none.
};

/// The loops of a kernel, by their depth around its busiest statement.
class KernelModel {
 public:
  /// All of `free` hold the same statements, and may be permuted at will.
  KernelModel(const Draft& draft, const Chain& free);

  /// Of `free`: the loop along which most accesses go through memory in order.
  size_t across() const { return across_; }
  /// The other one along which most elements are used again, if there is another.
  std::optional<size_t> down() const { return down_; }
  /// The first long loop of a thread in which threads read the same elements.
  const std::optional<Loop>& sum() const { return sum_; }

  /// IOUB's choice for the registers, and then for a block.
  KernelTile preferredTile() const;
  /// The most iterations of the sum whose operands leave room for other blocks' in shared memory.
  int64_t depthFor(const KernelTile& tile) const;
  /// Halves `depth` until the operands fit.
  int64_t depthWithin(const KernelTile& tile, int64_t depth, int64_t bytes) const;
  Cost costOf(const KernelTile& tile, bool shares) const;

 private:
  /// Of the loops down, across and of the sum, in bytes.
  analysis::Band bandOf(bool withResults) const;
  /// Their sizes, where the sum's loop goes innermost.
  std::vector<int64_t> solve(int64_t bytes, const std::vector<int64_t>& granules) const;
  double threadsWith(const KernelTile& tile) const;

  const Draft& draft_;
  const Gpu& gpu_;
  Chain free_;
  int busiest_;
  std::vector<Motion> motions_;
  std::vector<size_t> depths_;  ///< Of `free_`.
  size_t across_ = 0;
  std::optional<size_t> down_;
  std::optional<Loop> sum_;
  size_t sumDepth_ = 0;
};

/// Of statements that run as kernels with this many threads each, inside the host's loops around
/// `nest`. `bytes` are those that they move.
Cost kernelCost(const Draft& draft, const std::vector<int>& statements, double launches,
                double threads, double bytes);

/// How often the host's loops reach a loop.
double launchesOf(const Draft& draft, const Loop& loop);

}  // namespace tunectl::search
