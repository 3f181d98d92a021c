// InnermostTuner: cache tiles, and the order of the loops.

#include <algorithm>
#include <numeric>

#include "search/innermost_tuner.h"

namespace tunectl::search {
namespace {

constexpr int64_t kUsualCube = 96;
constexpr int64_t kStagedRun = 1536;
constexpr int64_t kStagedSweeps = 32;
/// The estimate of a whole nest overrules IOUB's own choice only where it is this much lower.
constexpr double kClearGain = 0.9;

/// The estimates come in IOUB's order.
Options rank(const std::vector<TilingEstimate>& estimates) {
  Options ranked = indices(estimates.size());
  std::ranges::stable_sort(ranked, {}, [&](int64_t index) {
    return estimates[index].cycles * (index == 0 ? kClearGain : 1);
  });
  return ranked;
}

}  // namespace

/// The first and last loop of the longest band.
std::pair<int, int> InnermostTuner::longestBand() const {
  std::pair<int, int> best{0, 0};
  for (int first = 0, last = 0; last < std::ssize(chain_); ++last) {
    if (profile_.loops[last].band != profile_.loops[first].band) first = last;
    if (last - first >= best.second - best.first) best = {first, last};
  }
  return best;
}

/// Whether it reads one part of an array while it writes another, as a factorisation does.
bool InnermostTuner::worksInPlace() const {
  return std::ranges::any_of(profile_.families, [&](const Family& read) {
    return read.writes.empty() && std::ranges::any_of(profile_.families, [&](const Family& other) {
             return other.array == read.array && !other.writes.empty();
           });
  });
}

/// Whether each element of its largest array is used once. Tiles would only break up the stream.
bool InnermostTuner::onlyStreams() const {
  return std::ranges::any_of(profile_.families,
                             [&](const Family& family) {
                               return family.coefficients.size() >= chain_.size() &&
                                      family.isContiguousAlong(tile_.inner) &&
                                      std::ranges::all_of(indices(chain_.size()), [&](int loop) {
                                        return family.dependsOn(loop);
                                      });
                             }) &&
         std::ranges::none_of(profile_.families, [&](const Family& family) {
           return family.coefficients.size() > 1 && !family.isContiguousAlong(tile_.inner);
         });
}

/// With one size for all loops, a tile lies either on a diagonal or clear of it, and the clear
/// ones can use packs.
void InnermostTuner::tileInCubes(int first, int last) {
  int64_t granule = 1;
  Options order;
  for (int loop = first; loop <= last; ++loop) {
    granule = std::lcm(granule, granules_[loop]);
    order.push_back(loop);
  }
  const int64_t size = chooser().size(key_ + "cube", (kUsualCube + granule - 1) / granule * granule,
                                      {2 * granule, 3 * granule, 4 * granule, 6 * granule,
                                       8 * granule, 12 * granule, 16 * granule});
  for (int64_t turns = chooser().form(key_ + "cube order", indices(6)); turns > 0; --turns)
    std::ranges::next_permutation(order);
  std::vector<std::pair<int, int64_t>> sizes;
  for (const int64_t loop : order) sizes.emplace_back(loop, size);
  orderLoops(-1);
  applyTiles(sizes);
}

/// A stage is small only if every loop is tiled, and its lanes want a long run.
void InnermostTuner::tileForStages() {
  std::vector<std::pair<int, int64_t>> sizes;
  for (int loop = 0; loop < std::ssize(chain_); ++loop) {
    const int64_t usual = loop == tile_.inner ? kStagedRun : kStagedSweeps;
    const int64_t granule = granules_[loop];
    const int64_t size = chooser().size(
        key_ + "staged tile " + chain_[loop].name, (usual + granule - 1) / granule * granule,
        tileLadder(granule, 2 * profile_.loops[loop].extent, chooser().isRandom()));
    if (size > 0) sizes.emplace_back(loop, size);
  }
  orderLoops(-1);
  applyTiles(sizes);
}

void InnermostTuner::tileForCaches() {
  const auto isStaged = [&](const Family& one) { return isWorthStaging(profile_, one, tile_); };
  if (std::ranges::any_of(profile_.families, isStaged)) return tileForStages();
  const auto [first, last] = longestBand();
  if (last - first >= 2 && worksInPlace() &&
      chooser().flag(key_ + "cubes", statements_.size() > 1)) {
    tileInCubes(first, last);
    return;
  }
  std::vector<analysis::Tiling> tilings;
  if (last > first) {
    const size_t cache =
        chooser().form(key_ + "cache", {context_.target.cacheBytes.size() > 1 ? 1 : 0, 0});
    tilings = solveTiles(profile_, tile_, first, last, cache, context_.target);
  }
  std::vector<TilingEstimate> estimates;
  estimates.reserve(tilings.size());
  for (const analysis::Tiling& tiling : tilings) estimates.push_back(estimate(tiling, first));
  Options options = rank(estimates);
  options.insert(onlyStreams() ? options.begin() : options.end(), -1);
  const int64_t choice = chooser().form(key_ + "tiling", options);

  int streaming = -1;
  std::vector<std::pair<int, int64_t>> sizes;
  if (choice >= 0) {
    const analysis::Tiling& tiling = tilings[choice];
    const int streamable = streamableLoop(tiling, first);
    if (streamable >= 0 && chooser().flag(key_ + "stream", estimates[choice].streams))
      streaming = streamable;
    for (const int place : tiling.order) {
      const int loop = first + place;
      if (loop != streaming) chooseSize(loop, tiling.sizes[place], "tile", sizes);
    }
  }
  orderLoops(streaming);
  applyTiles(sizes);
  if (sizes.empty() || !chooser().flag(key_ + "second level", false)) return;
  std::vector<std::pair<int, int64_t>> smaller;
  const analysis::Tiling nearest =
      solveTiles(profile_, tile_, first, last, 0, context_.target).at(0);
  for (const int place : nearest.order)
    chooseSize(first + place, nearest.sizes[place], "inner tile", smaller);
  applyTiles(smaller);
}

/// IOUB's innermost tile loop takes the smallest steps there are, so it may as well be left whole,
/// and outermost in the tile. Returns -1 if there is no such loop.
int InnermostTuner::streamableLoop(const analysis::Tiling& tiling, int first) const {
  int innermost = -1;
  for (const int place : tiling.order) {
    if (tiling.sizes[place] < profile_.loops[first + place].extent) innermost = first + place;
  }
  return innermost == tile_.inner ? -1 : innermost;
}

/// With the sizes and packs that the rules would choose. IOUB alone does not see what packs cost.
double InnermostTuner::cyclesOf(const analysis::Tiling& tiling, int first, int streaming) const {
  std::vector<analysis::NestLoop> tiles;
  for (const int place : tiling.order) {
    const int64_t size = evenSize(first + place, tiling.sizes[place]);
    if (first + place != streaming && size > 0) tiles.push_back({first + place, size});
  }
  std::vector<const Family*> packed;
  for (const Family& family : profile_.families) {
    if (isWorthPacking(profile_, family, tile_)) packed.push_back(&family);
  }
  return costOfNest(nestOf(tiles, orderWith(streaming)), packed).cycles;
}

TilingEstimate InnermostTuner::estimate(const analysis::Tiling& tiling, int first) const {
  const TilingEstimate tiled = {cyclesOf(tiling, first, -1), false};
  const int loop = streamableLoop(tiling, first);
  if (loop < 0 || accumulatesOver(profile_, loop)) return tiled;
  const TilingEstimate streamed = {cyclesOf(tiling, first, loop), true};
  return tiled.cycles > kClearGain * streamed.cycles ? streamed : tiled;
}

/// Equal tiles, none a sliver; or 0 where one covers the loop.
int64_t InnermostTuner::evenSize(int loop, int64_t solved) const {
  const int64_t extent = profile_.loops[loop].extent;
  const int64_t count = (extent + solved - 1) / solved;
  const int64_t granule = granules_[loop];
  const int64_t even = ((extent + count - 1) / count + granule - 1) / granule * granule;
  return count == 1 ? 0 : std::max<int64_t>(even, 2);
}

void InnermostTuner::chooseSize(int loop, int64_t solved, const char* what,
                                std::vector<std::pair<int, int64_t>>& sizes) {
  const int64_t size = chooser().size(
      key_ + what + " " + chain_[loop].name, evenSize(loop, solved),
      tileLadder(granules_[loop], profile_.loops[loop].extent, chooser().isRandom()));
  if (size > 0) sizes.emplace_back(loop, size);
}

std::vector<int> InnermostTuner::orderWith(int streaming) const {
  std::vector<int> order(chain_.size());
  std::iota(order.begin(), order.end(), 0);
  const bool accumulates = accumulatesOver(profile_, static_cast<int>(tile_.inner));
  std::ranges::stable_sort(order, {}, [&](int loop) {
    if (loop == tile_.inner) return std::pair(SIZE_MAX, 0);
    const int role = loop == streaming                                ? 0
                     : accumulates && accumulatesOver(profile_, loop) ? 3
                     : loop == tile_.vector                           ? 2
                                                                      : 1;
    return std::pair(profile_.loops[loop].band, role);
  });
  return order;
}

void InnermostTuner::orderLoops(int streaming) {
  order_ = orderWith(streaming);
  const bool swaps = chain_.size() > 2 && chooser().flag(key_ + "swap", false);
  const auto middle = order_.end() - 2;
  if (swaps && profile_.loops[*middle].band == profile_.loops[*(middle - 1)].band)
    std::iter_swap(middle, middle - 1);
  if (std::ranges::is_sorted(order_)) return;
  std::vector<std::string> names;
  for (const int loop : order_) names.push_back(chain_[loop].name);
  draft_.apply(fmt::format("permute({}: {})", draft_.nameOf(main_), fmt::join(names, ", ")));
}

void InnermostTuner::applyTiles(const std::vector<std::pair<int, int64_t>>& sizes) {
  if (sizes.empty()) return;
  std::vector<std::string> items;
  for (const auto& [loop, size] : sizes)
    items.push_back(fmt::format("{}={}", chain_[loop].name, size));
  draft_.apply(fmt::format("tile({}: {})", draft_.nameOf(main_), fmt::join(items, ", ")));

  // The step leaves tile loops next to the loops they cut; take them outside the whole band.
  const size_t band = profile_.loops[sizes[0].first].band;
  const auto outermost =
      *std::ranges::find(order_, band, [&](int loop) { return profile_.loops[loop].band; });
  std::vector<std::string> now;
  for (const LoopName& loop : draft_.chainFrom(chain_[outermost]))
    now.push_back(draft_.node(loop).rows.at(main_).name);
  const auto isTileLoop = [&](const std::string& name) {
    return std::ranges::count(names_[main_], name) == 0;
  };
  now.erase(std::find_if(now.rbegin(), now.rend(), isTileLoop).base(), now.end());
  std::ranges::stable_partition(now, isTileLoop);
  if (!now.empty())
    draft_.apply(fmt::format("permute({}: {})", draft_.nameOf(main_), fmt::join(now, ", ")));
  for (const auto& [loop, size] : sizes) tiles_.push_back({loop, size});
}

}  // namespace tunectl::search
