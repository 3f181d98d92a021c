// Where the strips of a row start and end, and the hints that go with them.

#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/compiler/each_build.h"

namespace tunectl::outcome {
namespace {

using testing::AllOf;
using testing::HasSubstr;

TEST(Stream, StoresRowsOfAnyAlignmentAndEndsWithAFence) {
  const Nest nest = nestOf({{"a", "float", 2}, {"b", "float", 2}}, R"(
    for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) a[i][j] = b[i][j] * 3;)");
  const std::string recipe = "vector(S0.j, 8); stream(S0)";
  EXPECT_THAT(loopsOf(nest, recipe),
              AllOf(HasSubstr("TUNECTL_STREAM(a["), testing::EndsWith("TUNECTL_FENCE();\n")));
  EXPECT_EQ(faultsInEachBuild(nest, {recipe}), "");
}

TEST(Align, StartsEachRowsStripsWhereItsStoresAreAligned) {
  const Nest sweeps = nestOf({{"a", "float", 2}, {"b", "float", 2}}, R"(
    for (int i = 1; i < n; i++) for (int j = 1; j < m; j++) b[i][j] = a[i][j - 1] + a[i - 1][j + 1];
    for (int i = 1; i < n; i++) for (int j = 1; j < m; j++) a[i][j] += b[i][j + 1] * 3;)");
  const std::string apart = "jam(S0.i, 2); vector(S0.j, 8); align(S0); vector(S1.j, 12); align(S1)";
  const std::string meshed =
      "shift(S1: i=1, j=4); fuse(S0.i, S1.i); fuse(S0.j, S1.j); vector(S0.j, 4); stream(S0); "
      "align(S0)";
  EXPECT_THAT(loopsOf(sweeps, apart),
              AllOf(testing::ContainsRegex("let phase#0: index = mod.*b.*, 8.\n"),
                    HasSubstr("b[2 * i#at0][8 * j#at1 - phase#0]<8> =")));
  EXPECT_EQ(faultsInEachBuild(sweeps, {apart, meshed}), "");
}

TEST(Align, NeedsAnOrderThatHoldsWhereverTheStripsStart) {
  const Nest runs =
      nestOf({{"a", "float", 1}}, "for (int i = 4; i < n; i++) a[i] += a[4 * (i / 4) - 1];\n");
  EXPECT_EQ(faultsOf(runs, {"vector(S0.i, 4)"}), "");
  EXPECT_THAT(refusalOf(runs, "vector(S0.i, 4); align(S0)"), HasSubstr("at the same time"));
}

TEST(Overlap, RunsTheEndsOfARowAsWholeTiles) {
  const Nest sweeps = nestOf({{"a", "float", 2}, {"b", "float", 2}}, R"(
    for (int i = 1; i < n; i++) for (int j = 1; j < m; j++) b[i][j] = a[i][j - 1] + a[i - 1][j + 1];
    for (int i = 1; i < n; i++) for (int j = 3; j < m; j++) a[i][j] += b[i][j + 1] * j;)");
  const std::string recipe =
      "jam(S0.i, 2); vector(S0.j, 8); overlap(S0); jam(S1.i, 3); vector(S1.j, 4); overlap(S1)";
  // What is updated waits in a scratch tile, until the strips have read the old values.
  EXPECT_THAT(loopsOf(sweeps, recipe),
              AllOf(HasSubstr("b[2 * i#at0 + 1][start#j#at1]<8> ="),
                    testing::ContainsRegex("tile#[0-9]+.side#j#at1..0.<4> =")));
  EXPECT_EQ(faultsInEachBuild(sweeps, {recipe, recipe + "; align(S0); align(S1)",
                                       "tile(S0: j=12); vector(S0.j, 4); overlap(S0)"}),
            "");
}

TEST(Overlap, LeavesEdgesWherePlacesOrRowsAreUnlike) {
  for (const auto& [body, recipe] : std::map<std::string, std::string>{
           {"for (int j = 0; j < m; j++) a[i][j] = a[i][j + 1] * 2;", "vector(S0.j, 4)"},
           {"for (int j = 4; j < m; j++) a[i][j] = a[i][j - 4] * 2;", "vector(S0.j, 4)"},
           {"for (int j = 0; j < m; j++) a[i][0] += b[i][j];", "vector(S0.j, 4)"},
           {"for (int j = 0; j < m; j++) a[i][j] = b[i][j] * 2;", "vector(S0.i, 4)"},
           {"for (int j = i; j < m; j++) a[i][j] = b[i][j];", "jam(S0.i, 2); vector(S0.j, 4)"}}) {
    const Nest nest =
        nestOf({{"a", "float", 2}, {"b", "float", 2}}, "for (int i = 0; i < n; i++) " + body);
    EXPECT_EQ(loopsOf(nest, recipe + "; overlap(S0)"), loopsOf(nest, recipe)) << body;
  }
}

TEST(Prefetch, LeavesOutTheRowsThatTheRunBeforeHasWalked) {
  const Nest nest = nestOf({{"a", "float", 2}, {"b", "float", 2}}, R"(
    for (int i = 1; i < n; i++) for (int j = 0; j < m; j++) b[i][j] = a[i - 1][j] + a[i][j];)");
  EXPECT_THAT(loopsOf(nest, "vector(S0.j, 16); prefetch(S0, 2)"),
              AllOf(HasSubstr("prefetch a[i#at0]["), HasSubstr("prefetch b[i#at0]["),
                    testing::Not(HasSubstr("prefetch a[i#at0 - 1]["))));
}

TEST(Vectors, CompareTheirCountersAllAtOnce) {
  for (const char* type : {"double", "unsigned char"}) {
    for (const char* test :
         {"j < 3 || j >= m - 2", "2 * j == i + 4", "i - 3 * j > -7", "j != m - i"}) {
      const Nest nest = nestOf({{"a", type, 2}, {"b", type, 2}}, fmt::format(R"(
        for (int i = 0; i < n; i++)
          for (int j = 0; j < m; j++) a[i][j] = b[i][j] + a[i][j] * (({}) ? 2 : 3);)",
                                                                             test));
      EXPECT_THAT(loopsOf(nest, "vector(S0.j, 8)"), HasSubstr("compose(0, ")) << test;
      EXPECT_EQ(faultsOf(nest, {"vector(S0.j, 8)", "vector(S0.j, 32)"}, kGcc), "") << test;
    }
  }
}

}  // namespace
}  // namespace tunectl::outcome
