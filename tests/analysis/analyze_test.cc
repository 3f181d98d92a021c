#include <gmock/gmock.h>

#include <algorithm>

#include "tests/analysis/kernels.h"

namespace tunectl::analysis {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::string productWith(const std::string& statement) {
  return R"(void kernel(int p, int q, int r, double c[p][q], double a[p][r], double b[r][q]) {
  for (int i = 0; i < p; i++) for (int j = 0; j < q; j++) for (int k = 0; k < r; k++) )" +
         statement + "}";
}

const std::string kProduct = productWith("c[i][j] += a[i][k] * b[k][j];");
const ir::Sizes kProductSizes = {{"p", 2000}, {"q", 1500}, {"r", 1500}};

const std::string kSeidel = R"(void kernel(int n, int steps, double a[n][n]) {
  for (int t = 0; t < steps; t++) for (int i = 1; i < n - 1; i++) for (int j = 1; j < n - 1; j++)
    a[i][j] = (a[i - 1][j - 1] + a[i - 1][j] + a[i - 1][j + 1] + a[i][j - 1] + a[i][j] +
               a[i][j + 1] + a[i + 1][j - 1] + a[i + 1][j] + a[i + 1][j + 1]) / 9;
})";

double gapOf(const v1::Analysis& analysis) {
  return analysis.brackets(0).upper().value() / analysis.brackets(0).lower().value();
}

std::vector<std::string> gapsOf(const v1::Analysis& analysis) {
  std::vector<std::string> gaps;
  for (const v1::Analysis::Gap& gap : analysis.gaps())
    gaps.push_back(gap.part() + ": " + gap.reason());
  return gaps;
}

v1::ArrayRegion regionOf(const google::protobuf::RepeatedPtrField<v1::ArrayRegion>& regions,
                         const std::string& array, bool written) {
  const auto found = std::ranges::find_if(regions, [&](const v1::ArrayRegion& region) {
    return region.array() == array && region.written() == written;
  });
  return found == regions.end() ? v1::ArrayRegion() : *found;
}

TEST(Analyze, BracketsAMatrixProductAsPublished) {
  const v1::Analysis analysis = analysisOf(kProduct, {kProductSizes});
  EXPECT_EQ(analysis.operations().formula(), "2*p*q*r");
  EXPECT_EQ(analysis.operations().value(), 9e9);
  EXPECT_EQ(analysis.inputs().formula(), "p*q + p*r + q*r");
  EXPECT_EQ(analysis.leading_term(), "2*p*q*r/sqrt(S)");
  EXPECT_NEAR(analysis.brackets(0).lower().value(), 281'069'974, 10'000);
  EXPECT_EQ(analysis.brackets(0).upper().value(), 296'250'000);
  EXPECT_THAT(analysis.brackets(0).proofs(0).reasons(),
              Contains("onto (i, k) to the power 1/2, by the broadcast of a[i][k]"));
  EXPECT_THAT(gapsOf(analysis), ElementsAre());
}

TEST(Analyze, BracketsProductsOverOtherSemiringsAndContractionsTightly) {
  for (const char* statement :
       {"c[i][j] = __builtin_fmin(c[i][j], a[i][k] + b[k][j]);",
        "if (a[i][k] * b[k][j] > c[i][j]) c[i][j] = a[i][k] * b[k][j];",
        "c[i][j] = c[i][j] < a[i][k] + b[k][j] ? c[i][j] : a[i][k] + b[k][j];",
        "c[i][j] = c[i][j] || (a[i][k] && b[k][j]);"}) {
    EXPECT_LT(gapOf(analysisOf(productWith(statement), {kProductSizes})), 1.15) << statement;
  }
  const v1::Analysis contraction = analysisOf(R"(
    void kernel(int n, double z[n][n][n][n], double x[n][n][n][n], double y[n][n][n][n]) {
      for (int a = 0; a < n; a++) for (int b = 0; b < n; b++) for (int c = 0; c < n; c++)
        for (int d = 0; d < n; d++) for (int e = 0; e < n; e++) for (int f = 0; f < n; f++)
          z[a][b][c][d] += x[a][e][b][f] * y[f][d][e][c];
    })",
                                              {{{"n", 72}}});
  EXPECT_EQ(contraction.leading_term(), "2*n^6/sqrt(S)");
  EXPECT_LT(gapOf(contraction), 1.15);
}

TEST(Analyze, BracketsLuAndSeidel) {
  const v1::Analysis lu = analysisOf(R"(void kernel(int n, double a[n][n]) {
    for (int k = 0; k < n; k++) {
      for (int i = k + 1; i < n; i++) a[i][k] /= a[k][k];
      for (int i = k + 1; i < n; i++) for (int j = k + 1; j < n; j++) a[i][j] -= a[i][k] * a[k][j];
    }
  })",
                                     {{{"n", 4000}}});
  EXPECT_EQ(lu.leading_term(), "2*n^3/3/sqrt(S)");
  EXPECT_LT(gapOf(lu), 3);
  const v1::Analysis seidel = analysisOf(kSeidel, {{{"n", 4000}, {"steps", 1000}}});
  EXPECT_EQ(seidel.leading_term(), "0.3849*n^2*steps/sqrt(S)");
  EXPECT_LT(gapOf(seidel), 30);
}

TEST(Analyze, CountsASharedMatrixOnceAndSaysThatItHasOnlyTheInputs) {
  const v1::Analysis analysis = analysisOf(R"(
    void kernel(int n, double a[n][n], double x[n], double y[n], double u[n], double v[n]) {
      for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) x[i] += a[i][j] * u[j];
      for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) y[i] += a[j][i] * v[j];
    })",
                                           {{{"n", 2000}}});
  EXPECT_EQ(analysis.brackets(0).lower().formula(), "n^2 + 4*n");
  EXPECT_EQ(analysis.brackets(0).proofs_size(), 0);
  EXPECT_LT(gapOf(analysis), 1.1);
}

TEST(Analyze, FindsAWavefrontWhereEachSweepNeedsAllOfTheLast) {
  const std::string text = R"(void kernel(int n, int steps, double x[n], double sum[steps]) {
    for (int t = 0; t < steps; t++) {
      for (int i = 0; i < n; i++) sum[t] += x[i];
      for (int i = 0; i < n; i++) x[i] /= sum[t];
    }
  })";
  const v1::Analysis analysis = analysisOf(text, {{{"n", 500}, {"steps", 40}}, 50, "", true});
  ASSERT_EQ(analysis.brackets(0).proofs_size(), 1);
  EXPECT_EQ(analysis.brackets(0).proofs(0).kind(), "wavefront");
  EXPECT_GT(analysis.brackets(0).lower().value(), 30 * analysis.inputs().value());
  EXPECT_LE(analysis.brackets(0).lower().value(), analysis.simulation().optimal());
}

TEST(Analyze, PlaysThePebbleGameUnderBothPolicies) {
  // Ten sweeps over 100 words: LRU keeps none, and the optimum about as many as there is room for.
  const v1::Simulation game = analysisOf(R"(void kernel(int n, double x[n]) {
    for (int t = 0; t < 10; t++) for (int i = 0; i < n; i++) x[i] *= 2;
  })",
                                         {{{"n", 100}}, 50, "", true})
                                  .simulation();
  EXPECT_EQ(game.instances(), 1000);
  EXPECT_EQ(game.least_recently_used(), 1000);
  EXPECT_NEAR(game.optimal(), 100 + 9 * 50, 9);
  EXPECT_LT(analysisOf(kProduct, {kProductSizes, 64, "", true}).simulation().sizes(0).value(), 200);
}

TEST(Analyze, MarksRegionsExactOrMay) {
  const v1::Analysis analysis =
      analysisOf(R"(void kernel(int n, double a[n][2 * n], double b[n], double c[n]) {
    for (int i = 2; i < n - 1; i++) for (int j = 1; j < n; j++) {
      a[i][j + n] = j % 2 ? 1 + a[i][j + n] : b[j];
      if (b[j] > 0) c[i] = 1;
    }
  })",
                 {{{"n", 100}}});
  const v1::ArrayRegion written = regionOf(analysis.regions(), "a", true);
  EXPECT_TRUE(written.exact());
  EXPECT_EQ(written.condition(), "2 <= x < n - 1, n + 1 <= y < 2 * n");
  EXPECT_EQ(written.words().value(), 97 * 99);
  EXPECT_EQ(regionOf(analysis.regions(), "b", false).condition(), "1 <= x < n");
  EXPECT_EQ(regionOf(analysis.regions(), "c", true).condition(), "2 <= x < n - 1");
  EXPECT_FALSE(regionOf(analysis.regions(), "c", true).exact());
}

TEST(Analyze, GivesTheFootprintsOfAnErosionsTile) {
  const v1::Analysis analysis =
      analysisOf(R"(
    #define MIN(a, b) ((a) < (b) ? (a) : (b))
    void kernel(int h, int w, int out[h][w], int in[h + 4][w]) {
      for (int y = 0; y < h; y++) for (int x = 0; x < w; x++)
        out[y][x] = MIN(MIN(MIN(in[y][x], in[y + 1][x]), MIN(in[y + 2][x], in[y + 3][x])), in[y + 4][x]);
    })",
                 {{{"h", 1000}, {"w", 1000}}, 1024, "tile(S0: y=128, x=260)"});
  EXPECT_EQ(regionOf(analysis.tile_regions(), "out", true).words().value(), 33'280);
  EXPECT_EQ(regionOf(analysis.tile_regions(), "in", false).words().value(), 34'320);
  EXPECT_THAT(regionOf(analysis.tile_regions(), "in", false).box(), ElementsAre(132, 260));
}

TEST(Analyze, GivesWhatAppliesWhereDataChooseElements) {
  const v1::Analysis analysis = analysisOf(R"(void kernel(int n, int *bin, double *x, double *sum) {
    for (int i = 0; i < n; i++) sum[bin[i]] += x[i];
  })",
                                           {{{"n", 1000}}, 64, "", true});
  EXPECT_EQ(analysis.operations().value(), 1000);
  EXPECT_EQ(analysis.brackets(0).lower().value(), 2000);
  EXPECT_EQ(analysis.brackets(0).upper().value(), 3000);
  EXPECT_FALSE(regionOf(analysis.regions(), "sum", true).has_words());
  EXPECT_THAT(gapsOf(analysis),
              Contains("simulation: data choose the elements that line 2 touches"));
}

TEST(Analyze, RefusesACacheTooSmallForOneStatement) {
  const ir::Sizes sizes = {{"n", 100}, {"steps", 3}};
  EXPECT_THAT([&] { analysisOf(kSeidel, {sizes, 8}); },
              ThrowsMessage<InputError>(HasSubstr("needs 9 at once")));
  EXPECT_TRUE(analysisOf(kSeidel, {sizes, 9}).brackets(0).has_upper());
}

TEST(Analyze, DemandsTellAChainOfTheOrderFromOneOfTheKernel) {
  const v1::Demands product = analysisOf(kProduct, {kProductSizes}).demands();
  EXPECT_EQ(product.arithmetic(0).steps(), 4.5e9);
  EXPECT_EQ(product.least().chain(), 1499);
  EXPECT_NEAR(product.written().chain(), 4.5e9, 1e7);
  EXPECT_GT(product.written().bytes(0), 20 * product.least().bytes(0));
  const v1::Demands sum = analysisOf(R"(void kernel(int n, double *x, double *total) {
    for (int i = 0; i < n; i++) *total += x[i];
  })",
                                     {{{"n", 1000}}})
                              .demands();
  EXPECT_EQ(sum.least().chain(), 999);
}

TEST(Analyze, OffloadingPaysOnlyWhereWorkOutgrowsCopies) {
  Question question{kProductSizes};
  question.accelerator.set_memory_bytes(256 << 10);
  question.accelerator.set_bytes_per_second(1e10);
  question.accelerator.set_latency_seconds(1e-5);
  question.accelerator.set_speedup(10);
  question.accelerator.set_host_seconds(1);
  const v1::Offloading product = analysisOf(kProduct, question).offloading();
  EXPECT_LT(product.seconds(), product.host_seconds());
  EXPECT_GE(product.seconds(), 0.1);
  ASSERT_EQ(product.pays_from_size(), 3);
  EXPECT_LT(product.pays_from(0).value(), 200);

  question.sizes = {{"n", 1'000'000}};
  question.accelerator.set_host_seconds(5e-4);
  const v1::Offloading scaling = analysisOf(R"(void kernel(int n, double *x) {
    for (int i = 0; i < n; i++) x[i] *= 2;
  })",
                                            question)
                                     .offloading();
  EXPECT_EQ(scaling.bytes_in(), 8e6);
  EXPECT_GT(scaling.seconds(), 1.6e-3);
  EXPECT_EQ(scaling.pays_from_size(), 0);
}

}  // namespace
}  // namespace tunectl::analysis
