// How good the first candidate's code is, judged with no clock: the shape of its recipe, what its
// steady state does in the loop IR, and what compilers make of that. Nothing generated is run, so
// the outcome is the same on every processor.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "compiler/codegen/compiler.h"
#include "compiler/codegen/loops/loops.h"
#include "compiler/model/program.h"
#include "compiler/splice/tuned_file.h"
#include "compiler/transform/replay.h"
#include "search/search.h"
#include "tests/quality/assembly.h"
#include "tests/quality/steady_state.h"
#include "tests/random/campaign.h"

namespace tunectl::quality {
namespace {

struct Machine {
  std::string instructionSet;
  std::string architecture;
  int vectorBytes;
  int vectorRegisters;
};
const Machine kAvx2 = {"avx2", "-march=x86-64-v3", 32, 16};
const Machine kAvx512 = {"avx512", "-march=x86-64-v4", 64, 32};

struct Case {
  std::string parameters;  ///< After `int n`.
  std::string body;
  ir::Sizes sizes;
  bool isRelaxed = false;
};

struct Expected {
  std::string shape;  ///< A regular expression, for part of the recipe.
  std::string operations;
  double leastShare =
      0.8;  ///< Of the work that the steady state does. The rest is edges and copies.
  /// Above 0 where a compiler runs out of registers today, as in transposed squares. A ceiling.
  int mostSpills = 0;
};

void expect(const Case& tried, const Machine& machine, const Expected& expected) {
  const std::string source =
      "void kernel(int n, " + tried.parameters + ") {" + tried.body + "\n}\n";
  const Compiler compiler(random::kernelOf({.text = source, .isRelaxed = tried.isRelaxed}));
  const search::Target target = {.sizes = tried.sizes,
                                 .machine = {.cacheBytes = {32 << 10, 1 << 20, 16 << 20},
                                             .vectorBytes = machine.vectorBytes,
                                             .vectorRegisters = machine.vectorRegisters}};
  const std::string recipe =
      withTarget(search::rank(compiler.program(), target, 1).at(0).recipe, machine.instructionSet);
  SCOPED_TRACE(recipe);
  EXPECT_THAT(recipe, testing::ContainsRegex(expected.shape));

  const model::Plan plan =
      transform::replay(compiler.program(), transform::parseRecipe(recipe)).at(0).value();
  codegen::Storage storage;
  const SteadyState steady = steadyStateOf(codegen::loopsOf(plan, 0, storage).body,
                                           model::likelyValues(*plan.scop, tried.sizes));
  EXPECT_EQ(steady.operations, expected.operations);
  EXPECT_GE(steady.share, expected.leastShare);

  const std::string file = splice::spliced(source, compiler.binding(), compiler.lower(recipe));
  for (const char* name : {"gcc", "clang-19"}) {
    const MachineLoop loop = widestLoopOf(
        file, {name, "-O3", "-DTUNECTL_FUSING=1", machine.architecture}, machine.vectorBytes);
    SCOPED_TRACE(name + (":\n" + loop.text));
    EXPECT_GT(loop.vectorInstructions, 0) << "no loop of vectors is free of branches";
    // In relaxed code, a compiler may fuse two into one.
    EXPECT_GE(loop.vectorArithmetic * (tried.isRelaxed ? 2 : 1), steady.vectorArithmetic);
    EXPECT_LE(loop.spills, expected.mostSpills);
  }
}

const Case kProduct = {"double c[n][n], double a[n][n], double b[n][n]",
                       R"(
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j];)",
                       {{"n", 500}}};

TEST(Quality, Product) {
  expect(kProduct, kAvx512,
         {.shape = R"(tile.*jam.*vector.*pack\(a.*pack\(b)",
          .operations = "24 fma<8>, 6 load, 4 load<8>"});
}
TEST(Quality, ProductInSixteenRegisters) {
  expect(kProduct, kAvx2,
         {.shape = R"(tile.*jam.*vector.*pack\(a.*pack\(b)",
          .operations = "12 fma<4>, 6 load, 2 load<4>"});
}

TEST(Quality, DistancesBetweenRows) {
  expect({"int m, float out[n][n], float p[n][m], float q[n][m]",
          R"(
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      float sum = 0;
      for (int k = 0; k < m; k++) {
        float gap = p[i][k] - q[j][k];
        sum += gap * gap;
      }
      out[i][j] = sum;
    })",
          {{"n", 500}, {"m", 128}}},
         kAvx512,
         {.shape = R"(store.*jam\(S1.*vector\(S1.*pack)",
          .operations = "24 add<16>, 24 fma<16>, 8 load, 3 load<16>"});
}

TEST(Quality, TriangularSolve) {
  expect({"double x[n][n], double l[n][n]",
          R"(
  for (int i = 0; i < n; i++) {
    for (int k = 0; k < i; k++)
      for (int j = 0; j < n; j++) x[i][j] -= l[i][k] * x[k][j];
    for (int j = 0; j < n; j++) x[i][j] /= l[i][i];
  })",
          {{"n", 500}}},
         kAvx512,
         {.shape = R"(tile.*jam\(S0.i.*vector\(S0.j.*pack)",
          .operations = "24 fma<8>, 8 load, 3 load<8>",
          .leastShare = 0.7});
}

TEST(Quality, JacobiSweeps) {
  expect({"int steps, double a[n][n], double b[n][n]",
          R"(
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        b[i][j] = 0.25 * (a[i][j - 1] + a[i][j + 1] + a[i + 1][j] + a[i - 1][j]);
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++) a[i][j] = b[i][j];
  })",
          {{"n", 1000}, {"steps", 8}}},
         kAvx512,
         {.shape = R"(fuse.*skew.*vector\(S0.j.*vector\(S1.j)",
          .operations = "24 add<8>, 12 load<8>, 8 multiply<8>, 16 shuffle<8>, 8 store<8>",
          .leastShare = 0.7});
}

TEST(Quality, GaussSeidelSweeps) {
  expect({"int steps, double a[n][n]",
          R"(
  for (int t = 0; t < steps; t++)
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        a[i][j] = (a[i - 1][j] + a[i][j - 1] + a[i][j] + a[i][j + 1] + a[i + 1][j]) / 5;)",
          {{"n", 1000}, {"steps", 2}}},
         kAvx512,
         {.shape = R"(vector\(S0.i, [0-9]+, lag=)",
          .operations = "96 add<8>, 24 divide<8>, 40 load<8>, 230 shuffle<8>, 24 store<8>",
          .mostSpills = 100});
}

TEST(Quality, WavefrontOfIntegers) {
  expect({"int score[n][n], int cost[n][n]",
          R"(
  for (int i = 1; i < n; i++)
    for (int j = 1; j < n; j++) {
      int up = score[i - 1][j], left = score[i][j - 1];
      score[i][j] = cost[i][j] + (up < left ? up : left);
    })",
          {{"n", 1500}}},
         kAvx512,
         {.shape = R"(vector\(S0.i, [0-9]+, lag=)",
          .operations = "16 add<16>, 16 extreme<16>, 32 load<16>, 206 shuffle<16>, 16 store<16>",
          .mostSpills = 80});
}

TEST(Quality, SumsOfRowsThatKeepTheirOrder) {
  expect({"double y[n], double a[n][n], double x[n]",
          R"(
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) y[i] += a[i][j] * x[j];)",
          {{"n", 1000}}},
         kAvx512,
         {.shape = R"(vector\(S0.i.*jam\(S0.j.*prefetch)",
          .operations = "16 fma<8>, 8 load, 16 load<8>, 48 shuffle<8>",
          .mostSpills = 12});  // gcc reloads the addresses of the 16 rows that it prefetches.
}

TEST(Quality, RelaxedDotProduct) {
  expect({"float *sum, float x[n], float y[n]",
          "for (int i = 0; i < n; i++) *sum += x[i] * y[i];",
          {{"n", 10000}},
          /*isRelaxed=*/true},
         kAvx2,
         {.shape = "reassociate.*vector", .operations = "4 add<8>, 8 load<8>, 4 multiply<8>"});
}

TEST(Quality, Transpose) {
  expect({"float b[n][n], float a[n][n]",
          "for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) b[i][j] = a[j][i];",
          {{"n", 1000}}},
         kAvx2,
         {.shape = "tile.*jam.*vector", .operations = "16 load<8>, 48 shuffle<8>, 16 store<8>"});
}

TEST(Quality, LongFilter) {
  expect({"int taps, float *out, float *in, float *weights",
          R"(
  for (int i = 0; i < n; i++) {
    float sum = 0;
    for (int k = 0; k < taps; k++) sum += weights[k] * in[i + k];
    out[i] = sum;
  })",
          {{"n", 100000}, {"taps", 64}}},
         kAvx512,
         {.shape = R"(store.*vector\(S1.i, 128.*jam\(S1.k)",
          .operations = "32 fma<16>, 4 load, 11 load<16>, 21 shuffle<16>"});
}

TEST(Quality, Blur) {
  expect({"float out[n][n], float in[n + 2][n + 2], float weights[3][3]",
          R"(
  for (int y = 0; y < n; y++)
    for (int x = 0; x < n; x++) {
      float sum = 0;
      for (int v = 0; v < 3; v++)
        for (int u = 0; u < 3; u++) sum += weights[v][u] * in[y + v][x + u];
      out[y][x] = sum;
    })",
          {{"n", 1000}}},
         kAvx512,
         {.shape = R"(unroll.*unroll.*jam\(S0.y.*vector\(S0.x)",
          .operations = "54 fma<16>, 10 load<16>, 20 shuffle<16>, 6 store<16>",
          .mostSpills = 32});
}

TEST(Quality, BranchesOnData) {
  expect({"float y[n], float x[n], float limit",
          R"(
  for (int i = 0; i < n; i++) {
    if (x[i] > limit) y[i] = limit;
    else if (x[i] < 0) y[i] = 0;
    else y[i] = x[i];
  })",
          {{"n", 10000}}},
         kAvx2,
         {.shape = "vector", .operations = "40 bits<8>, 12 compare<8>, 4 load<8>, 4 store<8>"});
}

}  // namespace
}  // namespace tunectl::quality
