#include "jit/data/reduction.h"

#include <gmock/gmock.h>

#include "compiler/frontend/unit.h"
#include "proto/kernel.pb.h"

namespace tunectl::jit {
namespace {

const char* const kStencil = R"(
void kernel(int steps, int n, double a[n][n], double *source) {
  for (int t = 0; t < steps; t++)
    for (int i = 1; i < n; i++)
      for (int j = 1; j < n; j++) a[i][j] = a[i - 1][j] + a[i][j - 1] + source[t];
})";

const char* const kProduct = R"(
void kernel(int m, int n, int depth, int ld, double *c, double *a, double *b) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < depth; k++) c[i * ld + j] += a[i * ld + k] * b[k * ld + j];
})";

ir::Sizes standIn(const char* text, const ir::Sizes& sizes, double fullSeconds) {
  v1::Source source;
  source.mutable_main()->set_path("k.c");
  source.mutable_main()->set_text(text);
  const ir::Kernel kernel = frontend::Unit(source).kernel("kernel").kernel;
  return Reduction(kernel, sizes, {32 << 10, 1 << 20, 32 << 20}).standIn(fullSeconds);
}

TEST(Reduction, CutsStepsBeforeLengths) {
  EXPECT_EQ(standIn(kStencil, {{"n", 2000}, {"steps", 1001}}, 4),
            (ir::Sizes{{"n", 2000}, {"steps", 62}}));
  EXPECT_EQ(standIn(kStencil, {{"n", 2000}, {"steps", 1000}}, 30),
            (ir::Sizes{{"n", 2000}, {"steps", 32}}));
  // No shorter, since the data filled over half of the last cache.
  EXPECT_EQ(standIn(kStencil, {{"n", 2000}, {"steps", 1000}}, 125),
            (ir::Sizes{{"n", 1456}, {"steps", 32}}));
}

TEST(Reduction, KeepsTheDataOutOfTheCachesThatTheyExceeded) {
  // 2512 squared doubles are just over 48 MiB.
  EXPECT_EQ(standIn(kStencil, {{"n", 6000}, {"steps", 10}}, 1000),
            (ir::Sizes{{"n", 2512}, {"steps", 10}}));
  const ir::Sizes barelyOut = {{"n", 2100}, {"steps", 10}};
  EXPECT_EQ(standIn(kStencil, barelyOut, 1000), barelyOut);
  // 1480 squared are just over half of the cache.
  EXPECT_EQ(standIn(kStencil, {{"n", 1992}, {"steps", 10}}, 1000),
            (ir::Sizes{{"n", 1480}, {"steps", 10}}));
}

TEST(Reduction, LetsDataThatAreUsedOverAndOverIntoTheLastCache) {
  // An eighth of the work, on 24 MiB of the 96.
  EXPECT_EQ(standIn(kProduct, {{"depth", 2048}, {"ld", 2048}, {"m", 2048}, {"n", 2048}}, 8),
            (ir::Sizes{{"depth", 1024}, {"ld", 2048}, {"m", 1024}, {"n", 1024}}));
}

TEST(Reduction, KeepsStridesShortLoopsAndPowersOfTwo) {
  EXPECT_EQ(standIn(kProduct, {{"depth", 48}, {"ld", 2056}, {"m", 1023}, {"n", 1024}}, 3),
            (ir::Sizes{{"depth", 48}, {"ld", 2056}, {"m", 511}, {"n", 512}}));
}

TEST(Reduction, IsNotMadeToSaveLittle) {
  const ir::Sizes sizes = {{"n", 2000}, {"steps", 40}};
  EXPECT_EQ(standIn(kStencil, sizes, 1), sizes);
}

}  // namespace
}  // namespace tunectl::jit
