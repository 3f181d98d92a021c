// Each kind of step: the loops that it leaves, and their results.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "compiler/codegen/compiler.h"
#include "compiler/model/plan.h"
#include "tests/compiler/outcome.h"
#include "tests/compiler/small_nests.h"
#include "tests/random/campaign.h"

namespace tunectl::outcome {
namespace {

using testing::HasSubstr;

TEST(Expand, GivesEachIterationItsOwnCopyAndKeepsTheLast) {
  EXPECT_EQ(loopsAfter(kWorkRow, "expand(x, at=S0.i)"), R"(
for i
  for j
    S0: x#copy0[i][j] = a[i][j]
  for j
    S1: b[i][j] = x#copy0[i][j]
  for x_0
    S0_x: x[x_0] = x#copy0[i][x_0]
)");
  EXPECT_EQ(faultsOf(kWorkRow, {"expand(x, at=S0.i)", "expand(x, at=S0.i); parallel(S0.i)",
                                "expand(x, at=S0.i); distribute(S0, S1, S0_x); permute(S1: j, i)"}),
            "");
}

TEST(Expand, SeparatesNestsThatShareAWorkArray) {
  const std::string down =
      kRows + "{" + kColumns + "c[i][j] = a[i][j];" + kColumns + "b[i][j] += c[i][j]; }";
  const std::string back =
      kRows + "{" + kColumns + "c[i][j] = b[j][i];" + kColumns + "a[i][j] -= c[i][j]; }";
  const random::Nest phases = nest("for (int t = 0; t < steps; t++) {" + down + back + "}");
  const std::string both = "expand(c, at=S0.i); expand(c, at=S2.i)";
  EXPECT_THAT(loopsAfter(phases, both),
              testing::AllOf(HasSubstr("S0: c#copy0[t][i][j] ="), HasSubstr("S2_c: c["),
                             testing::Not(HasSubstr("S0_c"))));
  EXPECT_EQ(faultsOf(phases, {both, "expand(c, at=S0.i)", "expand(c, at=S2.i)"}), "");
}

TEST(Store, AccumulatesInTheElementItself) {
  EXPECT_EQ(loopsAfter(kRowSums, "store(S2: s)"), R"(
for i
  S0: y[i] = x[i]
  for j
    S1: y[i] = y[i] + a[i][j]
)");
  EXPECT_EQ(
      faultsOf(kRowSums, {"store(S2: s)", "store(S2: s); distribute(S0, S1); permute(S1: j, i)"}),
      "");
}

TEST(Split, CutsAStatementAtAPlane) {
  const random::Nest symmetric = nest(kGrid + "a[i][j] += a[j][i];");
  EXPECT_EQ(loopsAfter(symmetric, "split(S0: j - i)"), R"(
for i
  for j
    S0: a[i][j] = a[i][j] + a[j][i]
    S0_eq: a[i][j] = a[i][j] + a[j][i]
    S0_gt: a[i][j] = a[i][j] + a[j][i]
)");
  EXPECT_EQ(faultsOf(symmetric, {"split(S0: j - i); distribute(S0_gt, S0 + S0_eq); reverse(S0.i)",
                                 "split(S0: 2j - m); vector(S0.j, 4)"}),
            "");
}

TEST(Peel, SettlesChoicesInTheInterior) {
  const random::Nest ring = nest(kRows + "y[i] = x[i == n - 1 ? 0 : i + 1];");
  EXPECT_THAT(loopsAfter(ring, "peel(S0)"),
              testing::StartsWith("\nfor i\n  S0: y[i] = x[i + 1]\n  S0_border: y[i] = x["));
  EXPECT_EQ(faultsOf(ring, {"peel(S0)", "peel(S0); vector(S0.i, 4)"}), "");
}

TEST(Reassociate, LetsAnIntegerSumWrapInAnyOrder) {
  const random::Nest sums = integers("int", "y[i] += a[i][j];");
  EXPECT_EQ(loopsAfter(sums, "reassociate(S0); reverse(S0.j)"), R"(
for i
  for j = -j
    S0: y[i] = (int)((unsigned)y[i] + (unsigned)a[i][j])
)");
  const std::vector<std::string> recipes = {"reassociate(S0); reverse(S0.j)",
                                            "reassociate(S0); jam(S0.i, 2); vector(S0.j, 8)"};
  EXPECT_EQ(faultsOf(sums, recipes), "");
  EXPECT_EQ(faultsOf(integers("int", "if (a[i][j] > y[i]) y[i] = a[i][j];"), recipes), "");
}

TEST(Reciprocal, MultipliesWhereTheDivisorStaysTheSame) {
  const random::Nest halves = relaxed(nest(kRows + "y[i] = x[i] / 2 + 1 / (x[i] + 3);"));
  EXPECT_THAT(
      loopsAfter(halves, "reciprocal(S0)"),
      testing::ContainsRegex(R"(y\[i\] = x\[i\] \* \(\(double\)1 / .*\) \+ .* / \(x\[i\])"));
  EXPECT_EQ(faultsOf(halves, {"reciprocal(S0)", "reciprocal(S0); vector(S0.i, 4)"}), "");
}

TEST(Collapse, CountsThroughBothLoops) {
  EXPECT_THAT(loopsAfter(kFilter, "collapse(S0.k)"),
              testing::AllOf(HasSubstr("for i\n  S0: y["), testing::Not(HasSubstr("for k"))));
  EXPECT_EQ(faultsOf(kFilter, {"collapse(S0.k)", "collapse(S0.k); tile(S0: i=5); jam(S0.i, 2)"}),
            "");
}

TEST(Unsum, MakesTermsUpdatesThatCanBeOffset) {
  const random::Nest smooth =
      relaxed(nest(kGrid + "b[i][j] = (a[i][j + 1] - a[i + 1][j] + a[i][j]) / 4;"));
  EXPECT_THAT(loopsAfter(smooth, "unsum(S0: 1, 2)"), HasSubstr(R"(
    S0_1: b[i][j] = a[i][j + 1]
    S0_2: b[i][j] = b[i][j] - a[i + 1][j]
    S0: b[i][j] = (b[i][j] + a[i][j]) / )"));
  EXPECT_EQ(
      faultsOf(smooth, {"unsum(S0: 1, 2); shift(S0_1: j=1); shift(S0_2: i=1); shift(S0: i=1)"}),
      "");
}

TEST(Distribute, GivesEachGroupALoop) {
  EXPECT_EQ(loopsAfter(kTwoStatements, "distribute(S0, S1)"), R"(
for i
  S0: x[i] = a[i]
for i
  S1: y[i] = x[i - 1]
)");
  EXPECT_EQ(faultsOf(kTwoStatements, {"distribute(S0, S1)"}), "");
}

TEST(Fuse, JoinsLoopsOnceOneIsShifted) {
  EXPECT_EQ(loopsAfter(kTwoLoops, "shift(S1: i=1); fuse(S0.i, S1.i)"), R"(
for S0.i | S1.i = i + 1
  S0: x[i] = a[i]
  S1: y[i] = x[i + 1]
)");
  EXPECT_EQ(faultsOf(kTwoLoops, {"shift(S1: i=1); fuse(S0.i, S1.i)",
                                 "shift(S1: i=9); fuse(S0.i, S1.i); vector(S0.i, 4)"}),
            "");
}

TEST(Shift, MovesOneStatement) {
  EXPECT_EQ(loopsAfter(kTwoStatements, "shift(S1: i=-1)"), R"(
for S0.i | S1.i = i - 1
  S0: x[i] = a[i]
  S1: y[i] = x[i - 1]
)");
  EXPECT_EQ(faultsOf(kTwoStatements, {"shift(S1: i=-1)", "shift(S1: i=1000)"}), "");
}

TEST(Permute, ReordersLoops) {
  EXPECT_EQ(loopsAfter(kProduct, "permute(S0: k, i, j)"), R"(
for k
  for i
    for j
      S0: c[i][j] = c[i][j] + a[i][k] * b[k][j]
)");
  EXPECT_EQ(faultsOf(kProduct, {"permute(S0: k, i, j)", "permute(S0: k, i)"}), "");
}

TEST(Skew, MakesAWavePermutable) {
  EXPECT_EQ(loopsAfter(kWave, "skew(S0.j, 2i); permute(S0: j, i)"), R"(
for j = 2 * i + j
  for i
    S0: a[i][j] = a[i][j - 1] - a[i - 1][j + 1]
)");
  EXPECT_EQ(faultsOf(kWave, {"skew(S0.j, 2i); permute(S0: j, i)", "skew(S0.j, -3i)"}), "");
}

TEST(Reverse, RunsALoopDownwards) {
  EXPECT_EQ(loopsAfter(kTranspose, "reverse(S0.j)"), R"(
for i
  for j = -j
    S0: a[i][j] = b[j][i]
)");
  EXPECT_EQ(faultsOf(kTranspose, {"reverse(S0.i)", "reverse(S0.j); vector(S0.j, 4)"}), "");
}

TEST(Stretch, LetsALoopFuseWithOneTwiceAsLong) {
  const random::Nest halving = nest(
      kRows + "x[i] = a[0][i]; for (int i = 1; i < n / 2; i++) y[i] = x[2 * i] - x[2 * i - 1];");
  const std::string fused = "stretch(S1.i, 2); fuse(S0.i, S1.i)";
  EXPECT_THAT(loopsAfter(halving, fused), HasSubstr("for S0.i | S1.i = 2 * i\n"));
  EXPECT_EQ(faultsOf(halving, {fused, fused + "; jam(S0.i, 2)"}), "");
}

TEST(Schedule, StatesAnOrderAndCompletesIt) {
  EXPECT_EQ(loopsAfter(kWave, "schedule(S0: front=2i + j)"), R"(
for front = 2 * i + j
  for i
    S0: a[i][j] = a[i][j - 1] - a[i - 1][j + 1]
)");
  EXPECT_EQ(faultsOf(kWave, {"schedule(S0: front=2i + j)", "schedule(S0: 3i, 2j + 1)"}), "");
  EXPECT_EQ(faultsOf(kTwoLoops, {"schedule(S0: i | S1: i + 1)", "schedule(S0: -i | S1: [1], i)"}),
            "");
}

TEST(Tile, PutsLoopsOverTilesOutside) {
  EXPECT_EQ(loopsAfter(kTranspose, "tile(S0: i=4, j=3)"), R"(
tiles i.1 = floordiv(i, 4)
  tiles j.1 = floordiv(j, 3)
    for i
      for j
        S0: a[i][j] = b[j][i]
)");
  EXPECT_EQ(faultsOf(kTranspose, {"tile(S0: i=4, j=3)", "tile(S0: i=16, j=9); tile(S0: i=5, j=2)"}),
            "");
  EXPECT_EQ(faultsOf(kWave, {"skew(S0.j, i); tile(S0: i=4, j=7)"}), "");
}

TEST(Jam, SinksCopiesInnermostWithALag) {
  EXPECT_EQ(loopsAfter(kWave, "jam(S0.i, 2, lag=1)"), R"(
for i = floordiv(i, 2)
  for j = i + j - 2 * floordiv(i, 2)
    unrolled i.u = i - 2 * floordiv(i, 2)
      S0: a[i][j] = a[i][j - 1] - a[i - 1][j + 1]
)");
  EXPECT_EQ(faultsOf(kWave, {"jam(S0.i, 2, lag=1)", "jam(S0.i, 5, lag=3)", "jam(S0.j, 3)"}), "");
}

TEST(Unroll, MakesAShortLoopPartOfItsStatement) {
  EXPECT_EQ(loopsAfter(kFilter, "unroll(S0.k)"), R"(
for i
  unrolled k = k - 1
    S0: y[i] = y[i] + x[i + k]
)");
  EXPECT_EQ(faultsOf(kFilter, {"unroll(S0.k)", "unroll(S0.k); vector(S0.i, 8)"}), "");
}

TEST(Vector, SinksLanesInnermost) {
  EXPECT_EQ(loopsAfter(kProduct, "vector(S0.j, 8, width=4)"), R"(
for i
  for j = floordiv(j, 8)
    for k
      vector4 j.v = j - 8 * floordiv(j, 8)
        S0: c[i][j] = c[i][j] + a[i][k] * b[k][j]
)");
  EXPECT_EQ(faultsOf(kProduct, {"vector(S0.j, 8, width=4)", "vector(S0.i, 2)",
                                "jam(S0.i, 3); vector(S0.j, 12)"}),
            "");
  EXPECT_EQ(faultsOf(kWave, {"vector(S0.i, 4, lag=2)"}), "");
}

TEST(Parallel, MarksALoop) {
  EXPECT_EQ(loopsAfter(kTranspose, "parallel(S0.i, threads=3)"), R"(
parallel3 i
  for j
    S0: a[i][j] = b[j][i]
)");
  EXPECT_EQ(faultsOf(kRowSums, {"parallel(S0.i, threads=3)", "tile(S0: i=4); parallel(S0.i.1)"}),
            "");
}

TEST(Pack, CopiesWhatALoopReads) {
  EXPECT_EQ(loopsAfter(kProduct, "pack(a, at=S0.i)"), R"(
for i
  pack a[i][k] for S0
  for j
    for k
      S0: c[i][j] = c[i][j] + a[i][k] * b[k][j]
)");
  const std::string panels =
      "tile(S0: k=16, j=16); jam(S0.i, 3); vector(S0.j, 8); pack(b, at=S0.j.1); pack(a, at=S0.i)";
  EXPECT_EQ(faultsOf(kProduct,
                     {"pack(a, at=S0.i)", "pack(b, at=S0)", panels, panels + "; parallel(S0.i)"}),
            "");
}

TEST(Pack, ServesAloneWhereOthersAreStaleOnlyIfItIsApart) {
  const random::Nest solve =
      nest(kGrid + "for (int k = 0; k < i && k < j; k++) a[i][j] -= a[i][k] * a[k][j];");
  const auto packing = [](const std::string& apart) {
    return "tile(S0: i=8, j=8, k=8); pack(a.2, at=S0.k.1, apart=0); pack(a.3, at=S0.k.1" + apart +
           ")";
  };
  const Compiler compiler(random::kernelOf(solve));
  const auto areAlike = [&](const std::string& apart) {
    const std::vector<model::Copy> packs = compiler.replay(packing(apart)).at(0)->copies;
    return packs.at(0).onlyAt->is_equal(*packs.at(1).onlyAt);
  };
  EXPECT_TRUE(areAlike(", apart=0"));
  EXPECT_TRUE(areAlike(""));  // No lanes would gather.
  EXPECT_FALSE(areAlike(", apart=1"));
  EXPECT_EQ(faultsOf(solve, {packing(", apart=0"), packing(", apart=1")}), "");
}

TEST(Accumulators, AreHeldThroughNestedSums) {
  const random::Nest window = nest(kGrid +
                                   "for (int p = 0; p < steps; p++) for (int q = 0; q <= p; q++) "
                                   "c[i][j] += a[p][q] * b[i + p][j + q];");
  const std::string tile = "jam(S0.i, 3); vector(S0.j, 8)";
  EXPECT_EQ(faultsOf(window, {tile, tile + "; pack(b, at=S0.i)", tile + "; parallel(S0.i)"}), "");
}

TEST(Stage, SkewsACopyForLaggingLanes) {
  const std::string lanes = "vector(S0.i, 4, lag=2); ";
  EXPECT_THAT(loopsAfter(kWave, lanes + "stage(a, at=S0.i)"), HasSubstr("\n  stage a\n"));
  EXPECT_EQ(faultsOf(kWave, {lanes + "stage(a, at=S0.i)", lanes + "stage(a, at=S0)"}), "");
  EXPECT_EQ(faultsOf(kProduct, {"tile(S0: j=8); parallel(S0.j.1); vector(S0.j, 4); "
                                "stage(c, at=S0.j.1); stage(b, at=S0); pack(b, at=S0.j.1)"}),
            "");
}

TEST(Prefetch, RunsAheadWithoutLeavingTheArray) {
  EXPECT_EQ(loopsAfter(kTranspose, "prefetch(S0, 8)"), R"(
for i
  for j
    S0 (prefetch 8, unroll 0): a[i][j] = b[j][i]
)");
  EXPECT_EQ(faultsOf(kTranspose, {"prefetch(S0, 1000)", "vector(S0.j, 4); prefetch(S0, 8)"}), "");
}

TEST(Pragma, AsksTheCompilerToUnroll) {
  EXPECT_THAT(loopsAfter(kProduct, "pragma(S0, unroll=4)"), HasSubstr("S0 (prefetch 0, unroll 4)"));
  EXPECT_EQ(faultsOf(kProduct, {"pragma(S0, unroll=1)", "vector(S0.j, 4); pragma(S0, unroll=3)"}),
            "");
}

TEST(Compact, CountsTheSquaresOfOneColour) {
  const random::Nest board = random::nestOf({{"a", "double", 2}}, R"(
    for (int i = 1; i < n; i++) for (int j = m; j > 0; j--)
      if ((i + j) % 2 == 1) a[i][j] += a[i - 1][j] - a[i][j + 1];)");
  EXPECT_THAT(refusalOf(board, "compact(S0.i)"), HasSubstr("skip the same iterations"));
  EXPECT_THAT(loopsAfter(board, "compact(S0.j)"), HasSubstr("2 * j"));
  EXPECT_EQ(faultsOf(board, {"compact(S0.j)", "compact(S0.j); vector(S0.j, 8); jam(S0.i, 2)"}), "");
}

TEST(Join, MakesOneStatementOfAWindowWithItsScalars) {
  const random::Nest window = nest(kRows + R"({
      double s = 2 * x[i];
      for (int k = 2; k > 0; k--) { double t = x[i + k]; s += t * t; }
      y[i] = s; })");
  const std::string loops = loopsAfter(window, "join(S0.i)");
  EXPECT_THAT(loops, testing::ContainsRegex("x\\[i \\+ 2\\](.|\n)*x\\[i \\+ 1\\]"));
  EXPECT_THAT(loops, testing::Not(testing::AnyOf(HasSubstr("for k"), HasSubstr("S1"),
                                                 HasSubstr("s#own2[i]"))));
  EXPECT_EQ(faultsOf(window, {"join(S0.i)", "join(S1.i); vector(S0.i, 4)"}), "");
}

TEST(Block, GivesBlocksAnIteratorToCutBy) {
  const random::Nest down =
      nest("for (int i = n; i > 0; i--)" + kColumns + "a[i][j] = a[i + 1][j] - 1;");
  const std::string cut = "block(S0.i, 4); split(S0: 2j - 8i_block + 1)";
  EXPECT_EQ(loopsAfter(down, cut), R"(
for i_block = -i_block
  for i = -i
    for j
      S0: a[i][j] = a[i + 1][j] - (double)1
      S0_gt: a[i][j] = a[i + 1][j] - (double)1
)");
  EXPECT_EQ(faultsOf(down, {cut, cut + "; distribute(S0, S0_gt, at=i)"}), "");
}

TEST(Hoist, LetsAnElementBeOverwrittenBeforeItsReaderRuns) {
  const random::Nest rounds =
      nest(kRows + "{" + kColumns + "a[i][j] = x[0] - b[i][j]; x[0] = y[i]; }");
  const std::string apart = "hoist(x, at=S0.j); distribute(S0_x + S1, S0)";
  EXPECT_THAT(refusalOf(rounds, "distribute(S1, S0)"), HasSubstr("dependence"));
  EXPECT_EQ(loopsAfter(rounds, apart), R"(
for i
  for j
    S0_x: x#hoisted2[i] = x
  S1: x = y[i]
for i
  for j
    S0: a[i][j] = x#hoisted2[i] - b[i][j]
)");
  EXPECT_EQ(faultsOf(rounds, {apart}), "");
}

TEST(Pin, LetsABoundaryRunAsItsRowComesBy) {
  const random::Nest edge =
      nest(kGrid + "a[i][j] = b[i][j];" + kColumns + "a[n + 1][j] = a[n - 1][j];");
  const std::string fused = "pin(S1: 1); permute(S1: row, j); fuse(S0.i, S1.row)";
  EXPECT_EQ(loopsAfter(edge, fused), R"(
for S0.i | S1.row
  for j
    S0: a[i][j] = b[i][j]
  for j
    S1: a[n + 1][j] = a[n - 1][j]
)");
  EXPECT_THAT(refusalOf(edge, fused + "; shift(S1: row=-3)"),
              HasSubstr("breaks the flow dependence"));
  EXPECT_EQ(faultsOf(edge, {fused, fused + "; shift(S1: row=-2); tile(S0: i=3)"}), "");
}

TEST(Expand, LooksOnlyAtSizesAtWhichTheLoopsRun) {
  // With m at 0 it would read what no iteration has written.
  const random::Nest last = nest(kRows + "{ x[0] = 1;" + kColumns + "x[j] = x[j - 1] * a[i][j];" +
                                 "y[i] = x[m > 0 ? m - 1 : 1]; }");
  EXPECT_EQ(faultsOf(last, {"expand(x, at=S0.i); parallel(S0.i)"}), "");
}

TEST(Halve, CountsTheFarHalfFromItsEnd) {
  const random::Nest ring = nest(
      "for (int t = 0; t < steps; t++) { for (int i = 0; i < n; i++) y[i] = x[(i + 1) % n];"
      "for (int i = n - 1; i >= 0; i--) x[i] += y[i]; }");
  EXPECT_EQ(loopsAfter(nest(kRows + "x[i] = x[i - 1] + 1;"), "halve(S0.i, n)"), R"(
for i
  S0: x[i] = x[i - 1] + (double)1
for i = -i
  S0_far: x[n - i] = x[n - i - 1] + (double)1
)");
  EXPECT_EQ(faultsOf(ring, {"halve(S0.i, n - 1); reverse(S0_far.i); fuse(S0.i, S0_far.i)",
                            "halve(S1.i, 1 - n)", "halve(S0.t, 3); halve(S0_far.i, 2n - steps)"}),
            "");
}

TEST(Prune, SumsOnlyInTheSweepWhoseSumIsKept) {
  const random::Nest residual =
      nest("double s = 1; for (int t = 0; t < steps; t++) { s = 0;" + kRows +
           "{ x[i] = x[i + 1] * 3; s += x[i]; } } results[0] = s;");
  EXPECT_EQ(loopsAfter(residual, "prune(S0.t)"), R"(
for t
  for i
    S1: x[i] = x[i + 1] * (double)3
for t
  S0_last: s#own1[t] = (double)0
  for i
    S1_last: x[i] = x[i + 1] * (double)3
    S2_last: s#own1[t] = s#own1[t] + x[i]
  S3_last: s = s#own1[t]
)");
  EXPECT_EQ(faultsOf(residual, {"prune(S0.t)", "prune(S0.t); vector(S1.i, 4)"}), "");
}

TEST(Join, StoresOnceWhereEachPartOfAPatternWould) {
  const random::Nest turns = nest(kRows +
                                  "{ if (i % 2 == 0) y[i] = x[i]; else y[i] = x[i + 1];"
                                  "if (i % 3 == 0) a[0][i] = 1; if (i % 3 == 1) a[0][i] = 2; }");
  const std::string joined = loopsAfter(turns, "join(S0.i)");
  EXPECT_THAT(joined, HasSubstr("y[i] = turn#"));
  EXPECT_THAT(joined, HasSubstr("a[i] = (double)2"));
  EXPECT_EQ(faultsOf(turns, {"join(S0.i)", "join(S0.i); vector(S0.i, 4)"}), "");
}

TEST(Phases, MakeNumbersOfRemainders) {
  const random::Nest turns = nest("for (int t = 0; t < steps; t++)" + kColumns +
                                  "a[(t + 1) % 2][j] = a[t & 1][j + 1] + t;");
  EXPECT_EQ(loopsAfter(turns, "phases(S0.t, 2)"), R"(
for t
  for j
    S0: a[1][j] = a[0][j + 1] + (double)(int)(2 * t)
  for j
    S0_1: a[0][j] = a[1][j + 1] + (double)(int)(2 * t + 1)
)");
  EXPECT_EQ(faultsOf(turns, {"phases(S0.t, 2)", "phases(S0.t, 3); vector(S0_2.j, 4)"}), "");
  const random::Nest down = nest("for (int i = n; i > -4; i--) { double s = x[i + 5];" + kColumns +
                                 "s += i % 3 == -1 ? y[j] : i / 3; x[i + 4] = s; }");
  EXPECT_EQ(faultsOf(down, {"phases(S0.i, 3)", "phases(S0.i, 4); phases(S1_1.j, 2)"}), "");
  EXPECT_THAT(refusalOf(turns, "phases(S0.t, 5)"), HasSubstr("from 2 to 4"));
}

}  // namespace
}  // namespace tunectl::outcome
