#include "compiler/analysis/ioub/footprint.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <list>
#include <map>

namespace tunectl::analysis {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

/// `loops` names the band's loops, a letter each; a subscript is the sum of its letters.
BandArray array(const std::string& loops, const std::vector<std::string>& subscripts,
                int64_t spread = 0, int64_t elementSize = 1) {
  BandArray result{"", {}, elementSize};
  for (const std::string& sum : subscripts) {
    Subscript subscript{std::vector<int64_t>(loops.size()), spread};
    for (const char loop : sum) ++subscript.coefficients[loops.find(loop)];
    result.subscripts.push_back(subscript);
  }
  return result;
}

Band product(int64_t ni, int64_t nj, int64_t nk, int64_t size = 1) {
  return {{ni, nj, nk},
          {array("ijk", {"i", "j"}, 0, size), array("ijk", {"i", "k"}, 0, size),
           array("ijk", {"k", "j"}, 0, size)}};
}

const Cache kWords1024{1024};

double loads(const Band& band, const Tiling& tiling, const Cache& cache,
             Edges edges = Edges::Clipped) {
  return Traffic(band, cache).loads(boxOf(band.extents), tiling.order, boxOf(tiling.sizes), edges);
}

TEST(Ioub, MatrixProductHasThePublishedCost) {
  const Band band = product(2000, 1500, 1500);
  const Tiling tiling{{0, 1, 2}, {31, 31, 1}};
  EXPECT_EQ(footprint(band, tiling.sizes), 31 * 31 + 31 + 31);
  EXPECT_EQ(std::floor(loads(band, tiling, kWords1024, Edges::Fractional)), 293'322'580);
  EXPECT_EQ(loads(band, tiling, kWords1024), 296'250'000);
  EXPECT_TRUE(std::isinf(loads(band, {{0, 1, 2}, {32, 31, 1}}, kWords1024)));
}

TEST(Ioub, MatrixProductSolvesToTheClosedForm) {
  const std::vector<Tiling> solutions = solve(product(2000, 1500, 1500), kWords1024);
  ASSERT_EQ(solutions.size(), 3);
  EXPECT_THAT(solutions[0].order, ElementsAre(0, 1, 2));
  EXPECT_THAT(solutions[0].sizes, ElementsAre(31, 31, 1));
  EXPECT_EQ(loads(product(2000, 1500, 1500), solutions[0], kWords1024), 296'250'000);

  for (const int64_t side : {7, 20, 63, 100}) {
    const Cache cache{(side + 1) * (side + 1) - 1};
    for (const Tiling& solution : solve(product(5000, 5000, 5000), cache)) {
      EXPECT_THAT(solution.sizes, UnorderedElementsAre(side, side, 1));
    }
  }
}

TEST(Ioub, TensorContractionCostsWhatItsMatrixProductDoes) {
  const std::string loops = "abcdef";
  const Band band{{50, 40, 50, 30, 50, 30},
                  {array(loops, {"a", "b", "c", "d"}), array(loops, {"a", "e", "b", "f"}),
                   array(loops, {"f", "d", "e", "c"})}};
  const Tiling grouped{{0, 1, 2, 3, 4, 5}, {31, 1, 31, 1, 1, 1}};
  EXPECT_EQ(std::floor(loads(band, grouped, kWords1024, Edges::Fractional)), 293'322'580);

  const std::vector<Tiling> solutions = solve(band, kWords1024);
  EXPECT_EQ(solutions.size(), 3);
  for (const Tiling& solution : solutions) {
    EXPECT_NEAR(loads(band, solution, kWords1024, Edges::Fractional), 293'322'580, 6e6);
  }
}

TEST(Ioub, ThreeOrdersOfAConvolutionSurvive) {
  const std::string loops = "fxwc";
  const Band band{
      {64, 1000, 3, 32},
      {array(loops, {"f", "x"}), array(loops, {"xw", "c"}), array(loops, {"f", "w", "c"})}};
  EXPECT_THAT(survivingOrders(band),
              UnorderedElementsAre(Order{0, 2, 3, 1}, Order{1, 3, 0, 2}, Order{0, 1, 3, 2}));
}

TEST(Ioub, ABandWithoutReuseKeepsItsOrder) {
  EXPECT_THAT(survivingOrders({{9, 9}, {array("ij", {"j", "i"})}}), ElementsAre(Order{0, 1}));
}

TEST(Ioub, FootprintsCountHalosStridesAndLines) {
  Band erosion{{1000, 1000}, {array("ij", {"i", "j"})}};
  EXPECT_EQ(footprint(erosion, {128, 260}), 33'280);
  erosion.arrays[0].subscripts[0].spread = 4;
  EXPECT_EQ(footprint(erosion, {128, 260}), 34'320);

  const Band strided{{1000}, {array("i", {"iii"}, 0, 8)}};
  EXPECT_EQ(footprint(strided, {10}), 80);
  EXPECT_EQ(footprint(strided, {10}, 64), 256);
}

TEST(Ioub, NeighbouringTilesShareTheirHalo) {
  const Band band{{100}, {array("i", {"i"}, 2)}};
  EXPECT_DOUBLE_EQ(loads(band, {{0}, {7}}, {9}), 102);
}

TEST(Ioub, TilesAreOfWholeGranulesAndFitTheirCache) {
  const Band band = product(3000, 3000, 3000, 8);
  const std::vector<int64_t> granules = {6, 16, 1};
  for (const Cache& cache : {Cache{32 << 10, 64}, Cache{1 << 20, 64}, Cache{16 << 20, 64}}) {
    const std::vector<Tiling> tilings = solve(band, cache, granules);
    const auto loadsOf = [&](const Tiling& tiling) { return loads(band, tiling, cache); };
    ASSERT_EQ(tilings.size(), 3);
    EXPECT_TRUE(std::ranges::is_sorted(tilings, {}, loadsOf));
    for (const Tiling& tiling : tilings) {
      EXPECT_LE(footprint(band, tiling.sizes, 64), cache.capacity);
      for (size_t loop = 0; loop < 3; ++loop) {
        EXPECT_TRUE(tiling.sizes[loop] % granules[loop] == 0 || tiling.sizes[loop] == 3000);
      }
      const double bound = 8 * 2 * 27e9 / std::sqrt(static_cast<double>(cache.capacity) / 8);
      EXPECT_GT(loadsOf(tiling), bound);
      EXPECT_LT(loadsOf(tiling), 3 * bound);
    }
  }
}

/// Replays a matrix product of side n through an LRU cache, and counts the words that it loads.
class ReplayedProduct {
 public:
  ReplayedProduct(int64_t n, const std::vector<NestLoop>& nest, const Cache& cache)
      : n_(n), nest_(nest), cache_(cache) {
    run(0, {0, 0, 0}, {n, n, n});
  }
  double loads = 0;

 private:
  void run(size_t depth, std::array<int64_t, 3> low, std::array<int64_t, 3> high) {
    if (depth == nest_.size()) {
      const auto [i, j, k] = low;
      for (const int64_t word : {i * n_ + j, (n_ + i) * n_ + k, (2 * n_ + k) * n_ + j}) touch(word);
      return;
    }
    const auto [loop, step] = nest_[depth];
    for (const int64_t end = high[loop]; low[loop] < end; low[loop] += step) {
      high[loop] = std::min(end, low[loop] + step);
      run(depth + 1, low, high);
    }
  }

  void touch(int64_t word) {
    const int64_t line = word / cache_.line;
    if (const auto held = places_.find(line); held != places_.end()) {
      recent_.splice(recent_.begin(), recent_, held->second);
      return;
    }
    loads += static_cast<double>(cache_.line);
    places_[line] = recent_.insert(recent_.begin(), line);
    if (std::ssize(recent_) * cache_.line <= cache_.capacity) return;
    places_.erase(recent_.back());
    recent_.pop_back();
  }

  int64_t n_;
  std::vector<NestLoop> nest_;
  Cache cache_;
  std::list<int64_t> recent_;
  std::map<int64_t, std::list<int64_t>::iterator> places_;
};

TEST(Ioub, NestLoadsAgreeWithAReplayedCache) {
  const std::vector<std::vector<NestLoop>> nests = {
      {{0, 1}, {1, 1}, {2, 1}},
      {{0, 1}, {2, 1}, {1, 1}},
      {{2, 1}, {1, 1}, {0, 1}},
      {{0, 4}, {1, 4}, {2, 4}, {0, 1}, {2, 1}, {1, 1}},
      {{1, 8}, {2, 7}, {0, 1}, {2, 1}, {1, 1}}};
  for (const Cache cache : {Cache{128, 1}, Cache{128, 4}, Cache{4096, 4}}) {
    for (size_t k = 0; k < nests.size(); ++k) {
      const double replayed = ReplayedProduct(32, nests[k], cache).loads;
      EXPECT_NEAR(nestLoads(product(32, 32, 32), nests[k], cache), replayed, 0.15 * replayed)
          << "nest " << k << ", capacity " << cache.capacity << ", line " << cache.line;
    }
  }
}

}  // namespace
}  // namespace tunectl::analysis
