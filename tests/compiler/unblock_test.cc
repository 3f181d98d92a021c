// Steps that count the loops in another order: those tiled by hand, and those over lengths.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/compiler/outcome.h"
#include "tests/compiler/small_nests.h"

namespace tunectl::outcome {
namespace {

using testing::HasSubstr;

const std::string kBlocks = "for (int ii = 1; ii < n; ii += 4) for (int jj = 1; jj < m; jj += 5)";
const std::string kPoints =
    "for (int i = ii; i < ii + 4 && i < n; i++) for (int j = jj; j < jj + 5 && j < m; j++)";
const std::string kBoth = "unblock(S0.jj); unblock(S0.ii)";

TEST(Unblock, LeavesTheLoopsThatWereTiled) {
  const random::Nest tiled = nest(kBlocks + kPoints + "a[i][j] += a[i - 1][j] * a[i][j - 1];");
  EXPECT_EQ(loopsAfter(tiled, kBoth), R"(
for i
  for j
    S0: a[i][j] = a[i][j] + a[i - 1][j] * a[i][j - 1]
)");
  EXPECT_EQ(faultsOf(tiled, {kBoth, "unblock(S0.ii)", kBoth + "; vector(S0.i, 4, lag=1)"}), "");
}

TEST(Unblock, CountsOffsetsThroughAllBlocksAndKeepsScalarsApart) {
  const random::Nest offsets = nest(R"(
    for (int block = 0; block < n / 4; block++) for (int i = 3; i >= 0; i--) {
      double s = x[4 * block + i];
      for (int j = 0; j < m; j++) s += a[4 * block + i][j];
      y[4 * block + i] = s; })");
  EXPECT_THAT(loopsAfter(offsets, "unblock(S0.block)"), HasSubstr("[i] + a[i][j]"));
  EXPECT_EQ(faultsOf(offsets, {"unblock(S0.block)",
                               "unblock(S0.block); distribute(S0, S1, S2); permute(S1: j, i)"}),
            "");
}

TEST(Unblock, RefusesBlocksThatMatter) {
  const auto refusal = [](const std::string& body) {
    return refusalOf(nest(kBlocks + body), kBoth);
  };
  EXPECT_THAT(refusal(kPoints + "a[i][j] += a[i - 1][j + 1];"), HasSubstr("dependence"));
  EXPECT_THAT(refusal(kPoints + "x[0] += a[i][j];"), HasSubstr("dependence"));
  EXPECT_THAT(refusal(kPoints + "a[i][j] = jj;"), HasSubstr("computes with the block's number"));
  EXPECT_THAT(refusal("for (int j = jj; j < jj + 6; j++) a[ii][j] += 1;"),
              HasSubstr("do not tell which block"));
  EXPECT_THAT(refusal("{ a[ii][jj] = 0;" + kPoints + "a[i][j] += 1; }"),
              HasSubstr("no loop within a block"));
}

TEST(Recount, GoesByTheEndsOfIntervalsWhereNoOrderIsBroken) {
  const std::string lengths = "for (int len = 1; len < n; len++) for (int i = 0; i + len < n; i++)";
  const random::Nest nested =
      nest(lengths + "a[i][i + len] = a[i + 1][i + len] - a[i][i + len - 1];");
  EXPECT_THAT(loopsAfter(nested, "recount(S0.len, i)"),
              HasSubstr("a[i][len] = a[i + 1][len] - a[i][len - 1]"));
  EXPECT_EQ(faultsOf(nested, {"recount(S0.len, i)", "recount(S0.len, i); tile(S0: len=3, i=2)"}),
            "");
  EXPECT_THAT(refusalOf(nest(lengths + "x[i] += x[i + 2];"), "recount(S0.len, i)"),
              HasSubstr("counting by that sum"));
  EXPECT_EQ(refusalOf(nested, "recount(S0.len, 2i)"),
            "recount: expected one loop, with or without a minus sign");
  EXPECT_EQ(refusalOf(nested, "recount(S0.i, len)"),
            "recount: loop len must lie directly inside loop i");
}

}  // namespace
}  // namespace tunectl::outcome
