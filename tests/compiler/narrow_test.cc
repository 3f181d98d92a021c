// Bytes and shorts in lanes of their own width, and the constants that let them be.

#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/compiler/each_build.h"

namespace tunectl::outcome {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

TEST(Narrow, SortsBytesAsBytes) {
  const Nest nest = nestOf({{"a", "unsigned char", 1}, {"b", "unsigned char", 2}}, R"(
    for (int i = 0; i < n; i++) {
      int low = a[i], high = a[i + 1];
      if (high < low) { int spare = low; low = high; high = spare; }
      b[0][i] = low; b[1][i] = high;
    })");
  const std::string recipe = "narrow(S0); vector(S0.i, 16)";
  EXPECT_THAT(loopsOf(nest, recipe),
              AllOf(HasSubstr("unsigned char<16> = min("), Not(HasSubstr("short"))));
  EXPECT_EQ(faultsInEachBuild(nest, {recipe}), "");
}

TEST(Narrow, KeepsEveryValueOfAFilter) {
  const Nest edges =
      nestOf({{"a", "unsigned char", 2}, {"b", "signed char", 2}, {"c", "unsigned char", 2}}, R"(
    for (int i = 1; i < n; i++) for (int j = 1; j < m; j++) {
      int slope = 2 * (a[i][j + 1] - a[i][j - 1]) + b[i][j] / 3;
      int size = __builtin_abs(slope) + (slope >> 2);
      if (size < side || !b[i][j]) size = -size;
      c[i][j] = size > 255 ? 255 : size;
    })");
  const Nest grey = nestOf({{"a", "unsigned char", 1}, {"b", "unsigned char", 1}}, R"(
    for (int i = 0; i < n; i++) b[i] = (77 * a[i] + 150 * a[i + 1] + 29 * a[i + 2] + 128) >> 8;)");
  EXPECT_THAT(loopsAfter(grey, "narrow(S0)"), HasSubstr("77 * (unsigned short)a[i]"));
  EXPECT_EQ(faultsInEachBuild(grey, {"narrow(S0)", "narrow(S0); vector(S0.i, 16)"}), "");
  EXPECT_THAT(loopsOf(edges, "narrow(S0); vector(S0.j, 32)"), HasSubstr("short<32>"));
  EXPECT_EQ(faultsInEachBuild(edges, {"narrow(S0)", "narrow(S0); vector(S0.j, 16)"}), "");
}

TEST(Narrow, TestsTheWeightsThatItHasTakenFromATable) {
  const auto fileWith = [](const std::string& middle) {
    return "static const int weight[3] = {1, " + middle + R"(, 1};
      void kernel(int n, const unsigned char *restrict a, unsigned char *restrict b) {
        for (int i = 0; i < n; i++) {
          int sum = 0;
          for (int k = 0; k < 3; k++) sum += weight[k] * a[i + k];
          b[i] = sum >> 3;
        }
      })";
  };
  const std::string recipe = "join(S0.i); narrow(S0); vector(S0.i, 8)";
  const Compiler compiler(random::kernelOf({fileWith("6")}));
  EXPECT_THAT(compiler.lower(recipe).helpers, HasSubstr("if (weight[1] != 6)"));
  EXPECT_EQ(traceOf(fileWith("6"), recipe, R"(
    unsigned char a[12] = {250, 255, 200}, b[10];
    kernel(10, a, b);
    return b[0] != 247;)"),
            "tunectl: tuned\n");
  EXPECT_THAT(refusalOf({fileWith("600")}, recipe), HasSubstr("fit in 16 bits"));
}

TEST(Vectors, TakeALongSwitchOnEnumerators) {
  std::string names;
  std::string cases;
  for (int k = 0; k < 40; ++k) {
    names += fmt::format("E{}, ", k);
    cases += fmt::format("case E{}: a[i] *= {}; break;", k, k + 2);
  }
  Nest nest = nestOf(
      {{"a", "double", 1}},
      fmt::format("enum {{ {} }}; for (int i = 0; i < n; i++) switch (m) {{ {} }}", names, cases));
  nest.isTraceable = false;
  EXPECT_EQ(faultsOf(nest, {"vector(S0.i, 4)"}), "");
}

TEST(Narrow, LetsASumWrapAroundThatIsOnlyStored) {
  const auto nestWith = [](const std::string& stored) {
    return nestOf({{"a", "unsigned char", 1}, {"b", "unsigned char", 1}}, R"(
      for (int i = 0; i < n; i++) {
        int grains = a[i];
        if (grains >= 100) grains -= 200;
        if (a[i + 1] >= 4) grains += a[i + 2];
        b[i] = )" + stored + "; }");
  };
  const std::string recipe = "narrow(S0); vector(S0.i, 16)";
  EXPECT_THAT(loopsOf(nestWith("grains + 200"), recipe), Not(HasSubstr("short")));
  for (const char* stored :
       {"grains + 200", "grains >> 1", "grains + 100 > 255", "grains < 0 ? 0 : grains"})
    EXPECT_EQ(faultsInEachBuild(nestWith(stored), {"narrow(S0)", recipe}), "") << stored;
}

Nest ofBytes(const std::string& body) {
  return nestOf({{"a", "unsigned char", 1}, {"b", "unsigned char", 1}},
                "for (int i = 0; i < n; i++) {" + body + "}");
}

TEST(Narrow, SeesThatTheWeightsOfABlendAddUp) {
  const auto blend = [](const std::string& weight) {
    return ofBytes("b[i] = (a[i] * a[i + 2] + a[i + 1] * " + weight + " + 127) / 255;");
  };
  EXPECT_EQ(faultsInEachBuild(blend("(255 - a[i + 2])"), {"narrow(S0); vector(S0.i, 16)"}), "");
  EXPECT_THAT(refusalOf(blend("(255 - a[i + 3])"), "narrow(S0)"), HasSubstr("fit in 16 bits"));
  // Its largest value lies between the ends of the weight.
  EXPECT_THAT(
      refusalOf(ofBytes("b[i] = (a[i] * (255 - a[i]) + a[i + 1] * a[i + 2]) / 255;"), "narrow(S0)"),
      HasSubstr("fit in 16 bits"));
}

TEST(Narrow, KnowsAValueByItsClamp) {
  const auto clamped = [](const std::string& clamp) {
    return ofBytes("int v = 3 * a[i] - 200;" + clamp + "b[i] = v * a[i + 1] / 256;");
  };
  for (const char* clamp :
       {"v = v < 0 ? 0 : v > 128 ? 128 : v;", "if (v <= -1) v = 0; else if (v >= 129) v = 128;"})
    EXPECT_EQ(faultsInEachBuild(clamped(clamp), {"narrow(S0); vector(S0.i, 16)"}), "") << clamp;
  for (const char* clamp :
       {"v = v < 0 ? 0 : v > 129 ? 128 : v;", "v = v < -129 ? 0 : v > 128 ? 128 : v;",
        "if (v < 0) v = 0; else if (v >= 130) v = 128;"})
    EXPECT_THAT(refusalOf(clamped(clamp), "narrow(S0)"), HasSubstr("fit in 16 bits")) << clamp;
}

TEST(Narrow, TakesTagsAtTheirValues) {
  Nest nest = nestOf({{"a", "unsigned char", 1}, {"b", "unsigned char", 1}}, R"(
    enum { kBare, kTree, kFire };
    for (int i = 0; i < n; i++) b[i] = a[i] == kTree && a[i + 1] == kFire ? kFire : kBare;)");
  nest.isTraceable = false;
  EXPECT_EQ(faultsInEachBuild(nest, {"narrow(S0); vector(S0.i, 16)"}), "");
}

TEST(Narrow, KeepsTruthValuesInBytes) {
  const Nest nest = nestOf({{"a", "unsigned char", 1}, {"b", "unsigned char", 1}}, R"(
    for (int i = 0; i < n; i++) {
      _Bool both = a[i] && a[i + 1], carries = a[i] + a[i + 2];
      b[i] = both + 2 * carries;
    })");
  EXPECT_THAT(loopsOf(nest, "narrow(S0); vector(S0.i, 16)"), Not(HasSubstr("int<16>")));
  EXPECT_EQ(faultsInEachBuild(nest, {"narrow(S0)", "narrow(S0); vector(S0.i, 16)"}), "");
}

}  // namespace
}  // namespace tunectl::outcome
