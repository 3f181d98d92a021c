#include "search/cost/kernel_model.h"

#include <bit>
#include <cmath>

namespace tunectl::search {
namespace {

/// Costs are in a processor's cycles, so that they rank beside those of its layouts.
constexpr double kHostCyclesPerSecond = 3e9;
/// A shorter sum does not repay the barriers of shared memory.
constexpr int64_t kShortestSharedSum = 16;
constexpr int64_t kDeepestFill = 32;
constexpr int64_t kMostCells = 8;
/// Stands for what the preferred tile allows for and the cost does not: occupancy and barriers.
constexpr double kLossPerDoubling = 0.2;

double doublingsBetween(const KernelTile& one, const KernelTile& other) {
  const auto between = [](int64_t a, int64_t b) {
    return std::abs(std::log2(std::max<int64_t>(a, 1)) - std::log2(std::max<int64_t>(b, 1)));
  };
  return between(one.across.threads, other.across.threads) +
         between(one.across.cells, other.across.cells) +
         between(one.down.threads, other.down.threads) + between(one.down.cells, other.down.cells) +
         between(one.depth, other.depth) / 4;
}

bool movesAlong(const Motion& motion, size_t loop) {
  return motion.changesRowAlong(loop) || motion.changesColumnAlong(loop);
}

bool isCoalesced(const Motion& motion, size_t loop) {
  return !motion.changesRowAlong(loop) &&
         (motion.strides.empty() || std::abs(motion.strides.back()[loop]) <= 1);
}

int64_t powerOfTwoWithin(int64_t number) {
  return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(std::max<int64_t>(number, 1))));
}

}  // namespace

KernelModel::KernelModel(const Draft& draft, const Chain& free)
    : draft_(draft),
      gpu_(*draft.target().gpu),
      free_(free),
      busiest_(std::ranges::max(draft.statementsIn(free[0]), {},
                                [&](int index) { return draft.instancesOf(index); })),
      motions_(motionsOf(draft, draft.statementsIn(free[0]))),
      depths_(mapped(free, [&](const Loop& loop) { return draft.outside(loop).size(); })) {
  std::erase_if(motions_, [&](const Motion& motion) {
    return draft.scop().array(motion.access->array()).origin == ir::Array::Origin::Privatized;
  });
  const auto weightOf = [&](size_t loop, const auto& counts) {
    double weight = 0;
    for (const Motion& motion : motions_)
      weight += counts(motion, depths_[loop]) ? draft.instancesOf(motion.statement) : 0;
    // A short loop leaves most of a warp idle. Among equals, the innermost is taken.
    return std::pair(weight * std::min<int64_t>(draft.extentOf(free[loop]), gpu_.warp), loop);
  };
  std::vector<size_t> loops = indices<size_t>(free.size());
  across_ = std::ranges::max(loops, {}, [&](size_t loop) { return weightOf(loop, isCoalesced); });
  std::erase(loops, across_);
  const auto isReused = [&](const Motion& motion, size_t loop) {
    return !movesAlong(motion, loop) && movesAlong(motion, depths_[across_]);
  };
  if (!loops.empty())
    down_ = std::ranges::max(loops, {}, [&](size_t loop) { return weightOf(loop, isReused); });

  const Loops around = draft.around(busiest_);
  const auto isShared = [&](const Motion& motion) {
    return motion.statement == busiest_ && movesAlong(motion, sumDepth_) &&
           (!movesAlong(motion, depths_[across_]) ||
            (down_ && !movesAlong(motion, depths_[*down_])));
  };
  for (sumDepth_ = depths_.back() + 1; sumDepth_ < around.size(); ++sumDepth_) {
    if (!around[sumDepth_]->isRolled()) return;
    const Loop sum = loopOf(*around[sumDepth_], busiest_);
    if (draft.extentOf(sum) < kShortestSharedSum || std::ranges::none_of(motions_, isShared))
      continue;
    sum_ = sum;
    return;
  }
}

analysis::Band KernelModel::bandOf(bool withResults) const {
  const size_t sum = sumDepth_;
  const Loops around = draft_.around(busiest_);
  analysis::Band band = {{down_ ? draft_.extentOf(free_[*down_]) : 1,
                          draft_.extentOf(free_[across_]), draft_.extentOf(*sum_)}};
  std::set<std::pair<std::string, std::vector<std::vector<int64_t>>>> seen;
  for (const Motion& motion : motionsOf(draft_, {busiest_})) {
    if (!withResults && !movesAlong(motion, sum)) continue;
    if (!seen.emplace(motion.access->array(), motion.strides).second) continue;
    analysis::BandArray array = {motion.access->array(), {}, sizeOf(motion.access->element->type)};
    for (const std::vector<int64_t>& strides : motion.strides) {
      array.subscripts.push_back(
          {{down_ ? strides[depths_[*down_]] : 0, strides[depths_[across_]], strides[sum]}});
      // Shared memory holds all that the loops inside the sum pass over.
      for (size_t inner = sum + 1; !withResults && inner < around.size(); ++inner) {
        if (!around[inner]->isRolled()) continue;
        array.subscripts.back().spread +=
            std::abs(strides[inner]) * (draft_.extentOf(loopOf(*around[inner], busiest_)) - 1);
      }
    }
    // A scalar that each term has to itself takes no room in a tile.
    const bool isPrivate = draft_.scop().array(array.name).isTemporary && movesAlong(motion, sum);
    if (!array.subscripts.empty() && !isPrivate) band.arrays.push_back(std::move(array));
  }
  return band;
}

std::vector<int64_t> KernelModel::solve(int64_t bytes, const std::vector<int64_t>& granules) const {
  if (!draft_.target().usesIoub) return granules;
  const std::vector<analysis::Tiling> tilings = analysis::solve(bandOf(true), {bytes}, granules);
  const auto keepsResults = [](const analysis::Tiling& tiling) { return tiling.order.back() == 2; };
  const auto found = std::ranges::find_if(tilings, keepsResults);
  return found == tilings.end() ? granules : found->sizes;
}

double KernelModel::threadsWith(const KernelTile& tile) const {
  double threads = 1;
  for (const Loop& loop : free_) threads *= draft_.extentOf(loop);
  return threads / tile.across.cells / tile.down.cells;
}

KernelTile KernelModel::preferredTile() const {
  KernelTile tile;
  // Without a sum, a tile is as wide as lets its rows share their neighbours in the first cache.
  int64_t rows = down_ ? gpu_.threadsPerBlock / (2 * gpu_.warp) : 1;
  if (sum_) {
    const std::vector<int64_t> cells = solve(gpu_.registerBytesPerThread, {1, 1, 1});
    tile.down.cells = powerOfTwoWithin(std::min(cells[0], kMostCells));
    tile.across.cells = powerOfTwoWithin(std::min(cells[1], kMostCells));
    while (threadsWith(tile) < gpu_.threadsToFill() && tile.down.cells * tile.across.cells > 1)
      (tile.down.cells >= tile.across.cells ? tile.down : tile.across).cells /= 2;
    const int64_t results = gpu_.threadsPerBlock * tile.down.cells * tile.across.cells *
                            model::widestValue(draft_.statement(busiest_));
    const std::vector<int64_t> block =
        solve(results + results / 4, {tile.down.cells, tile.across.cells, 1});
    rows = powerOfTwoWithin(std::min<int64_t>(block[0] / tile.down.cells, gpu_.warp));
  }
  const auto atMost = [&](int64_t threads, size_t loop, const Side& side) {
    return std::min(threads, powerOfTwoWithin(2 * draft_.extentOf(free_[loop]) / side.cells - 1));
  };
  // Few threads are better spread over many multiprocessors.
  const int64_t threads = std::clamp<int64_t>(
      powerOfTwoWithin(static_cast<int64_t>(threadsWith(tile)) / gpu_.multiprocessors), gpu_.warp,
      gpu_.threadsPerBlock);
  if (down_) rows = atMost(std::min(rows, threads / 8), *down_, tile.down);
  tile.across.threads = atMost(threads / rows, across_, tile.across);
  if (down_) tile.down.threads = atMost(threads / tile.across.threads, *down_, tile.down);
  if (sum_) tile.depth = depthFor(tile);
  return tile;
}

int64_t KernelModel::depthFor(const KernelTile& tile) const {
  // With one loop over threads, a fill should give each of them an element.
  const int64_t depth = down_ ? kDeepestFill : std::max(kDeepestFill, tile.across.threads);
  return depthWithin(tile, depth, gpu_.sharedBytesPerBlock);
}

int64_t KernelModel::depthWithin(const KernelTile& tile, int64_t depth, int64_t bytes) const {
  const analysis::Band operands = bandOf(false);
  while (depth > 2 &&
         analysis::footprint(operands, {tile.down.size(), tile.across.size(), depth}) > bytes)
    depth /= 2;
  return depth;
}

Cost KernelModel::costOf(const KernelTile& tile, bool shares) const {
  double bytes = 0;
  for (const Motion& motion : motions_) {
    double accesses = draft_.instancesOf(motion.statement);
    // What a block's threads have in common comes from shared memory, or less surely from a cache.
    const auto reuseOver = [&](size_t loop, const Side& side) {
      return movesAlong(motion, depths_[loop]) ? 1
             : shares                          ? side.size()
                                               : std::min<int64_t>(side.size(), 4 * side.cells);
    };
    accesses /= reuseOver(across_, tile.across) * (down_ ? reuseOver(*down_, tile.down) : 1);
    if (sum_ && motion.statement == busiest_ && !movesAlong(motion, sumDepth_))
      accesses /= draft_.extentOf(*sum_);
    const bool isSpread = !shares && !isCoalesced(motion, depths_[across_]);
    bytes +=
        accesses * sizeOf(motion.access->element->type) * (isSpread ? gpu_.slowdownUncoalesced : 1);
  }
  const Cost cost = kernelCost(draft_, draft_.statementsIn(free_[0]), launchesOf(draft_, free_[0]),
                               threadsWith(tile), bytes);
  return {cost.cycles * (1 + kLossPerDoubling * doublingsBetween(tile, preferredTile()))};
}

Cost kernelCost(const Draft& draft, const std::vector<int>& statements, double launches,
                double threads, double bytes) {
  const Gpu& gpu = *draft.target().gpu;
  double operations = 0;
  for (const int index : statements) {
    double own = 1;
    visitExpressions(draft.statement(index).code, [&](const Expr& node) {
      if (node->op < Op::Call || node->type == ir::Scalar::Index) return;
      own += (node->type == ir::Scalar::Double ? gpu.floatsPerDouble : 1) / 2;
    });
    operations += own * draft.instancesOf(index);
  }
  const double peak = gpu.multiprocessors * gpu.lanesPerMultiprocessor * gpu.cyclesPerSecond;
  const double busy = std::min(1.0, threads / gpu.threadsToFill());
  const double seconds =
      launches * gpu.launchSeconds + (operations / peak + bytes / gpu.bytesPerSecond) / busy;
  return {seconds * kHostCyclesPerSecond};
}

double launchesOf(const Draft& draft, const Loop& loop) {
  double launches = 1;
  for (const Schedule* outer : draft.outside(loop))
    launches *= draft.extentOf(loopOf(*outer, loop.statement));
  return launches;
}

}  // namespace tunectl::search
