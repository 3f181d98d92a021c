// Solves for tile sizes. The closed form is close to a geometric program, whose optimum lies where
// the tile just fills the cache, so a descent that trades one size for another along that boundary
// finds it. Working on whole granules throughout leaves nothing to round.

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <tuple>
#include <utility>

#include "compiler/analysis/ioub/footprint.h"

namespace tunectl::analysis {
namespace {

constexpr std::array kCoarseFactors = {4.0, 2.0};
/// A factor of 1 moves by one granule.
constexpr std::array kFineFactors = {1.4, 1.15, 1.05, 1.0};

double evened(double extent, double size) { return std::ceil(extent / std::ceil(extent / size)); }

struct Level {
  const Traffic* traffic;
  double weight;
  Order order;
  Box tile;

  /// What is loaded when the band `whole` is run one box of `outer` after another.
  double loads(const Box& whole, const Box& outer, Edges edges) const {
    double boxes = 1;
    for (size_t loop = 0; loop < whole.size(); ++loop) boxes *= whole[loop] / outer[loop];
    return boxes * traffic->loads(outer, order, tile, edges);
  }
};

/// Improves the tile of one level, which also stands for the problem size of the level inside it.
class Descent {
 public:
  Descent(const Box& whole, const Box& granules, Level level, const Level* inner)
      : whole_(&whole), granules_(&granules), inner_(inner), level_(std::move(level)) {
    level_.tile = granules;
    growEvenly();
    cost_ = costOf(level_.tile);
  }

  const Level& level() const { return level_; }
  double cost() const { return cost_; }

  void descend(std::span<const double> factors) {
    constexpr int kMostSweeps = 12;
    for (const double factor : factors) {
      int sweeps = 0;
      while (sweeps < kMostSweeps && sweep(factor)) ++sweeps;
    }
  }

 private:
  double sized(size_t loop, double granuleCount) const {
    return std::min((*whole_)[loop], std::max(1.0, granuleCount) * (*granules_)[loop]);
  }
  double granulesIn(size_t loop) const { return std::ceil(level_.tile[loop] / (*granules_)[loop]); }
  double grown(size_t loop, double factor) const {
    return sized(loop, std::max(granulesIn(loop) + 1, std::round(granulesIn(loop) * factor)));
  }
  double shrunk(size_t loop, double factor) const {
    return sized(loop, std::min(granulesIn(loop) - 1, std::round(granulesIn(loop) / factor)));
  }

  void growEvenly() {
    Box& tile = level_.tile;
    for (bool grew = true; grew;) {
      grew = false;
      for (size_t loop = 0; loop < tile.size(); ++loop) {
        const double before = std::exchange(tile[loop], grown(loop, 2));
        if (!level_.traffic->fits(tile)) tile[loop] = before;
        grew = grew || tile[loop] != before;
      }
    }
  }

  double costOf(const Box& tile) const {
    const double own = level_.traffic->loads(*whole_, level_.order, tile, Edges::Fractional);
    if (inner_ == nullptr || !inner_->traffic->fits(inner_->tile)) return level_.weight * own;
    return level_.weight * own + inner_->weight * inner_->loads(*whole_, tile, Edges::Fractional);
  }

  bool accept(const Box& tile) {
    constexpr double kLeastGain = 1e-7;
    if (tile == level_.tile) return false;
    const double cost = costOf(tile);
    if (!(cost < cost_ * (1 - kLeastGain))) return false;
    cost_ = cost;
    level_.tile = tile;
    return true;
  }

  /// Changes each size in turn, alone and with each other size taking up the difference.
  bool sweep(double factor) {
    bool improved = false;
    Box tile;
    for (size_t loop = 0; loop < whole_->size(); ++loop) {
      for (const double size : {shrunk(loop, factor), grown(loop, factor)}) {
        if (size == level_.tile[loop]) continue;
        for (size_t other = 0; other < whole_->size(); ++other) {
          tile = level_.tile;
          tile[loop] = size;
          if (other != loop)
            level_.traffic->fill(tile, other, (*whole_)[other], (*granules_)[other]);
          improved = accept(tile) || improved;
        }
      }
    }
    return improved;
  }

  const Box* whole_;
  const Box* granules_;
  const Level* inner_;
  Level level_;
  double cost_ = 0;
};

Level bestLevel(const Box& whole, const Box& granules, const Traffic& traffic, double weight,
                std::span<const Order> orders, const Level* inner) {
  std::optional<Descent> best;
  for (const Order& order : orders) {
    Descent descent(whole, granules, {&traffic, weight, order, {}}, inner);
    descent.descend(kCoarseFactors);
    if (!best || descent.cost() < best->cost()) best = std::move(descent);
  }
  best->descend(kFineFactors);
  return best->level();
}

Solution solutionOf(const Box& whole, const std::vector<Level>& levels) {
  Solution solution;
  for (size_t k = 0; k < levels.size(); ++k) {
    const Level& level = levels[k];
    const Box& outer = k + 1 < levels.size() ? levels[k + 1].tile : whole;
    solution.levels.push_back({level.order, {level.tile.begin(), level.tile.end()}});
    solution.loads.push_back(level.loads(whole, outer, Edges::Clipped));
    solution.cost += level.weight * solution.loads.back();
  }
  return solution;
}

}  // namespace

std::vector<Solution> solve(const Band& band, const std::vector<Cache>& caches,
                            const std::vector<int64_t>& granules) {
  if (caches.empty()) return {};
  const Box whole = boxOf(band.extents);
  Box smallest = boxOf(granules);
  smallest.resize(whole.size(), 1);
  for (size_t loop = 0; loop < whole.size(); ++loop) {
    smallest[loop] = std::min(smallest[loop], whole[loop]);
  }
  std::vector<Traffic> traffic;
  traffic.reserve(caches.size());
  for (const Cache& cache : caches) traffic.emplace_back(band, cache);

  const std::vector<Order> orders = survivingOrders(band);
  std::vector<Solution> solutions;
  for (const Order& innermost : orders) {
    std::vector<Level> levels;
    for (size_t k = 0; k < caches.size(); ++k) {
      const double weight = caches[k].weight;
      levels.push_back(
          k == 0
              ? bestLevel(whole, smallest, traffic[k], weight, {&innermost, 1}, nullptr)
              : bestLevel(whole, levels.back().tile, traffic[k], weight, orders, &levels.back()));
    }
    solutions.push_back(solutionOf(whole, levels));
  }
  std::ranges::sort(solutions, {}, [](const Solution& solution) {
    return std::tie(solution.cost, solution.levels.front().order);
  });
  return solutions;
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
