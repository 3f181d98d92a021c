// Arrays that a function allocates for itself: when they may shrink, and to what.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/compiler/each_build.h"
#include "tests/compiler/small_nests.h"

namespace tunectl::outcome {
namespace {

using testing::HasSubstr;

const std::string kAllocate =
    "double *w = __builtin_malloc(sizeof *w * (unsigned)(wide * wide)); if (!w) return;";
const std::string kFree = "__builtin_free(w);";
const std::string kProduce =
    "for (int i = 0; i <= n; i++)" + kColumns + "w[i * wide + j] = a[i][j] * 3;";
const std::string kConsume = kGrid + "b[i][j] = w[(i - 1) * wide + j] - w[(i + 1) * wide + j];";
const std::string kFused = "shift(S1: i=1); fuse(S0.i, S1.i); shrink(S0: w)";

Nest untraced(const std::string& body) {
  Nest kernel = nest(body);
  kernel.isTraceable = false;
  return kernel;
}

TEST(Shrink, KeepsTheRowsThatAreStillNeeded) {
  const Nest blur = untraced(kAllocate + kProduce + kConsume + kFree);
  EXPECT_THAT(loopsOf(blur, kFused), HasSubstr("[mod(i#at0, 4)]"));
  EXPECT_THAT(loopsOf(blur, kFused + "; tile(S0: i=4); distribute(S0, S1, at=i)"),
              HasSubstr(", 8)]"));
  EXPECT_EQ(
      faultsInEachBuild(blur, {kFused, "shrink(S0: w)", kFused + "; fuse(S0.j, S1.j); jam(S0.i, 3)",
                               kFused + "; fuse(S0.j, S1.j); tile(S0: i=3, j=8); vector(S0.j, 4)",
                               kFused + "; parallel(S0.j); pack(w.1, at=S1.i)"}),
      "");
}

TEST(Shrink, KeepsRowsWholeUnderAnUnrolledFilter) {
  const Nest blur =
      untraced(kAllocate + kProduce + kGrid +
               "for (int k = -1; k < 2; k++) b[i][j] += w[(i + k) * wide + j];" + kFree);
  const std::string recipe = "shift(S1: i=1); fuse(S0.i, S1.i); unroll(S1.k); shrink(S0: w)";
  EXPECT_THAT(loopsOf(blur, recipe), HasSubstr("[mod(i#at0, 4)]"));
  EXPECT_EQ(faultsOf(blur, {recipe}), "");
}

TEST(Shrink, StartsAfreshInEachTimeStep) {
  const Nest steps = untraced(kAllocate + "for (int t = 0; t < steps; t++) {" + kProduce + kGrid +
                              "a[i][j] = w[(i - 1) * wide + j] - w[(i + 1) * wide + j]; }" + kFree);
  const std::string wave = kFused + "; skew(S0.i, 2t); tile(S0: t=3, i=2)";
  EXPECT_THAT(loopsOf(steps, kFused), HasSubstr("[mod(i#at1, 4)]"));
  EXPECT_THAT(loopsOf(steps, wave), HasSubstr("[mod("));
  EXPECT_EQ(faultsOf(steps, {kFused, wave}), "");
}

TEST(Shrink, RefusesAnArrayThatOthersMayRead) {
  const std::string loops = kProduce + kConsume;
  EXPECT_EQ(refusalOf(nest("double *w; w = __builtin_calloc(9999, 8);" + loops +
                           "if (w != 0) __builtin_free((void *)w); w = 0;"),
                      kFused),
            "");
  EXPECT_EQ(refusalOf(nest("double w[wide * wide];" + loops), kFused), "");
  for (const std::string& body :
       {kAllocate + loops + "y[0] = w[3];" + kFree, kAllocate + loops + "*(double **)y = w;",
        kAllocate + "double *v = w;" + loops + "y[0] = *v;", "double *w = x;" + loops,
        kAllocate + "if (n) w = x;" + loops,
        "double *w, *v; v = w = __builtin_malloc(9999);" + loops + "y[0] = *v;",
        "static double *w; w = __builtin_malloc(9999);" + loops,
        kAllocate + loops + "\n#ifdef DUMP\ny[0] = w[3];\n#endif\n",
        "\n#define DONE(p) __builtin_free(p)\n" + kAllocate + loops + "DONE(w);",
        "\n#define NEW(n) __builtin_malloc(n)\ndouble *w = NEW(9999);" + loops,
        "double *v = 0;" + kAllocate + kProduce + "v = w;" + kConsume + "y[0] = *v;",
        kAllocate + loops + kRows + "y[i] = ((float *)w)[i];"})
    EXPECT_THAT(refusalOf(nest(body), kFused), HasSubstr("may be read outside")) << body;
}

TEST(Shrink, RefusesAnArrayWhoseEarlierValuesCount) {
  EXPECT_THAT(refusalOf(nest(kAllocate + kGrid + "w[i * wide + j] = 1;" + kConsume + kFree),
                        "shrink(S0: w)"),
              HasSubstr("S1 may read values of 'w' from before the region"));
  EXPECT_THAT(refusalOf(nest(kAllocate + kRows + "if (x[i] > 0) w[i] = 1;" + kRows +
                             "y[i] = w[i];" + kFree),
                        "shrink(S0: w)"),
              HasSubstr("from before the region"));
  EXPECT_THAT(refusalOf(nest(kAllocate + kProduce + kFree), "shrink(S0: w)"),
              HasSubstr("never reads"));
  EXPECT_THAT(refusalOf(nest(kAllocate + kProduce + kConsume + kFree), "shrink(S0: b)"),
              HasSubstr("S0 uses no array 'b'"));
}

TEST(Shrink, TakesALocalVectorOrANewArray) {
  const auto inCpp = [](const std::string& before, const std::string& after) {
    Nest kernel = {
        "#include <vector>\nvoid kernel(int n, double *x, std::vector<double> &given) {" + before +
        kRows + "w[i] = x[i] * 2;" + kRows + "x[i] = w[i] + 1;" + after + "}"};
    kernel.plainText = kernel.text;
    return refusalOf(kernel, "shrink(S0: w)");
  };
  EXPECT_EQ(inCpp("std::vector<double> w(n);", ""), "");
  EXPECT_EQ(inCpp("double *w = new double[n];", "delete[] w;"), "");
  EXPECT_THAT(inCpp("std::vector<double> w(n);", "given.swap(w);"), HasSubstr("read outside"));
  EXPECT_THAT(inCpp("std::vector<double> &w = given;", ""), HasSubstr("read outside"));
  EXPECT_THAT(inCpp("double *w = new (x + n) double[n];", ""), HasSubstr("read outside"));
}

}  // namespace
}  // namespace tunectl::outcome
