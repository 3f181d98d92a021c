// What `apply --print` shows of each stage.

#include <gtest/gtest.h>

#include "compiler/codegen/compiler.h"
#include "tests/random/campaign.h"
#include "tests/support/golden.h"

namespace tunectl {
namespace {

constexpr const char* kMatrices = R"(
void kernel(int n, double alpha, double c[n][n], double a[n][n], double b[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i][j] += alpha * a[i][k] * b[k][j];
})";

constexpr const char* kFlatRows = R"(
void kernel(long rows, long width, float *restrict out, const float *in, float **table) {
  for (long i = rows - 1; i >= 0; i--) {
    float sum = 0;
    for (long j = 0; j < width; j += 2) sum += in[i * width + j] * table[i][j];
    out[i] = sum;
  }
})";

constexpr const char* kBranches = R"(
int kernel(int n, int *x, int *y) {
  int i;
  for (i = 0; i < n; i++) {
    if (i < 4) x[i] = 0; else x[i] = y[i - 4];
    if (x[i] > 9) y[i] = x[i];
  }
  return i;
})";

constexpr const char* kTwoRegions = R"(
void report(void);
void kernel(int n, double *x, double *y) {
  for (int i = 0; i < n; i++) x[i] = 2 * y[i];
  report();
  for (int i = 1; i < n; i++) y[i] = x[i] - x[i - 1];
})";

constexpr const char* kSweeps = R"(
void kernel(int steps, int n, double *a, double *b) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++) b[i] = a[i - 1] + a[i + 1];
    for (int i = 1; i < n - 1; i++) a[i] = b[i];
  }
})";

constexpr const char* kRelaxation = R"(
void kernel(int n, double a[n][n]) {
  for (int i = 1; i < n; i++)
    for (int j = 1; j < n; j++) a[i][j] = a[i - 1][j] + a[i][j - 1];
})";

constexpr const char* kPanels =
    "tile(S0: k=64); jam(S0.i, 2); vector(S0.j, 4); pack(b, at=S0.k.1); target(avx2)";

void expectStage(Compiler::Stage stage, const std::string& source, const std::string& recipe) {
  expectGolden(Compiler(random::kernelOf({source})).print(stage, recipe));
}

void region(const char* source) { expectStage(Compiler::Stage::Ir, source, ""); }
void plan(const char* source, const char* recipe) {
  expectStage(Compiler::Stage::Schedule, source, recipe);
}
void loops(const char* source, const char* recipe) {
  expectStage(Compiler::Stage::Loops, source, recipe);
}

TEST(PrintIr, Product) { region(kMatrices); }
TEST(PrintIr, FlatRowsAndAScalar) { region(kFlatRows); }
TEST(PrintIr, BranchesAndAnExitValue) { region(kBranches); }
TEST(PrintIr, TwoRegions) { region(kTwoRegions); }

TEST(PrintSchedule, NoRecipe) { plan(kBranches, ""); }
TEST(PrintSchedule, PrivateScalar) { plan(kFlatRows, "parallel(S0.i); threshold(S0, 100)"); }
TEST(PrintSchedule, Panels) { plan(kMatrices, kPanels); }
TEST(PrintSchedule, FusedSweeps) { plan(kSweeps, "shift(S1: i=1); fuse(S0.i, S1.i)"); }
TEST(PrintSchedule, Stage) { plan(kRelaxation, "vector(S0.i, 4, lag=1); stage(a, at=S0.i)"); }
TEST(PrintSchedule, Split) { plan(kRelaxation, "split(S0: j - i); prefetch(S0_gt, 8)"); }
TEST(PrintSchedule, Offload) {
  plan(kMatrices,
       "tile(S0: i=8, j=8, k=8); offload(memory=4K, at=S0.i.1, tiles=3); local(a, at=S0.k.1); "
       "local(b, at=S0.k.1, buffers=2); local(c, at=S0.j.1)");
}
TEST(PrintSchedule, OneOfTwoRegions) { plan(kTwoRegions, "reverse(S1.i)"); }

TEST(PrintLoops, NoRecipe) { loops(kTwoRegions, ""); }
TEST(PrintLoops, Panels) { loops(kMatrices, kPanels); }
TEST(PrintLoops, SlidingWindow) { loops(kSweeps, "vector(S0.i, 8)"); }
TEST(PrintLoops, LaggingLanes) { loops(kRelaxation, "vector(S0.i, 2, lag=1)"); }
TEST(PrintLoops, Threads) { loops(kFlatRows, "parallel(S0.i, threads=2)"); }

}  // namespace
}  // namespace tunectl
