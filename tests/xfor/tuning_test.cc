// Files with xfors as kernels, and xfors as output.

#include <fmt/format.h>

#include <array>
#include <filesystem>

#include "tests/xfor/xfor_site.h"

namespace tunectl {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class XforTuning : public XforSite {
 protected:
  XforTuning() {
    for (const auto& entry : std::filesystem::directory_iterator(TUNECTL_SOURCE_DIR "/examples")) {
      if (entry.is_regular_file()) scratch.write(entry.path().filename(), readFile(entry));
    }
  }

  /// Makes main.c print a hash of three arrays after this call, for several values of n.
  void drive(const std::string& name, const std::string& arrays) const {
    scratch.write("main.c", fmt::format(R"(#include <stdio.h>
#include <string.h>
void {0}();
static double a[3][140 * 140];
int main(void) {{
  const int sizes[] = {{2, 4, 6, 18, 140}};
  for (int size = 0; size < 5; size++) {{
    unsigned long hash = 0, bits;
    for (int k = 0; k < 3 * 140 * 140; k++) a[k % 3][k / 3] = (double)(k * 37 % 101) / 70;
    {0}(3, sizes[size], {1});
    for (int k = 0; k < 3 * 140 * 140; k++) memcpy(&bits, &a[k % 3][k / 3], 8), hash = hash * 31 + bits;
    printf("%lx\n", hash);
  }}
}})",
                                        name, arrays));
  }

  std::string resultsOf(const std::string& file) const {
    succeed({"xfor", file, "-o", "plain.c"});
    const std::string results = outputOf({"-w", "-DTUNECTL_THRESHOLDS=0", "plain.c", "main.c"});
    EXPECT_THAT(results, testing::MatchesRegex("([0-9a-f]+\n){5}"));
    return results;
  }

  /// Each sampled candidate of the space, as xfors, must give the results of `reference`.
  void expectRoundTrips(const std::string& file, const std::string& reference,
                        const Words& more = {}) const {
    const std::string expected = resultsOf(reference);
    Words sampling = {"candidates", file, "--space", "xfor", "--sample", "4"};
    sampling.insert(sampling.end(), more.begin(), more.end());
    const Json candidates = json(sampling)["candidates"];
    ASSERT_GE(candidates.size(), 2);
    for (const Json& candidate : candidates) {
      SCOPED_TRACE(candidate["recipe"].dump());
      succeed({"apply", file, "--recipe", candidate["recipe"], "--format", "xfor", "-o", "out.c"});
      EXPECT_THAT(readFile(scratch.path("out.c")),
                  AllOf(HasSubstr("xfor ("), Not(HasSubstr(", ?"))));
      EXPECT_EQ(resultsOf("out.c"), expected);
    }
  }
};

TEST_F(XforTuning, JacobiGoesToXforsAndBack) {
  drive("jacobi", "a[0], a[1]");
  expectRoundTrips("jacobi.c", "jacobi.c");
}

TEST_F(XforTuning, SeidelGoesToXforsAndBack) {
  drive("seidel", "a[0]");
  expectRoundTrips("seidel.c", "seidel.c");
}

TEST_F(XforTuning, FdtdGoesToXforsAndBack) {
  scratch.write("fdtd.c",
                R"(void fdtd(int steps, int n, double ex[n][n], double ey[n][n], double hz[n][n]) {
  for (int t = 0; t < steps; t++) {
    for (int j = 0; j < n; j++) ey[0][j] = t;
    for (int i = 1; i < n; i++)
      for (int j = 0; j < n; j++) ey[i][j] -= 0.5 * (hz[i][j] - hz[i - 1][j]);
    for (int i = 0; i < n; i++)
      for (int j = 1; j < n; j++) ex[i][j] -= 0.5 * (hz[i][j] - hz[i][j - 1]);
    for (int i = 0; i < n - 1; i++)
      for (int j = 0; j < n - 1; j++) hz[i][j] -= 0.7 * (ex[i][j + 1] - ex[i][j] + ey[i + 1][j] - ey[i][j]);
  }
})");
  drive("fdtd", "a[0], a[1], a[2]");
  expectRoundTrips("fdtd.c", "fdtd.c");
}

TEST_F(XforTuning, AChainOfProductsGoesToXforsAndBack) {
  scratch.write(
      "chain.c",
      R"(void chain(int scale, int n, double m[n][n], double x[n], double y[n], double z[n]) {
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int j = 0; j < n; j++) sum += m[i][j] * x[j];
    y[i] = scale * sum;
  }
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) z[i] += m[j][i] * y[j];
})");
  drive("chain", "a[0], a[1], a[2], a[2] + 200");
  expectRoundTrips("chain.c", "chain.c");
}

TEST_F(XforTuning, BareHolesKeepTheMeaningOfTheNestsInSequence) {
  drive("jacobi", "a[0], a[1]");
  expectRoundTrips("jacobi.xfor.c", "jacobi.c");
}

TEST_F(XforTuning, OffsetsAreWidenedToSlicesForThreads) {
  drive("jacobi", "a[0], a[1]");
  const Json first =
      json({"candidates", "jacobi.xfor.c", "--threads", "2", "--top", "1"})["candidates"][0];
  EXPECT_THAT(
      first["recipe"].get<std::string>(),
      testing::ContainsRegex(R"(shift\(S1: i=[0-9]+\); tile\(S0: i=[0-9]+\); parallel\(S0.i,)"));
  expectRoundTrips("jacobi.xfor.c", "jacobi.c", {"--threads", "2"});
}

TEST_F(XforTuning, RelaxedSumsAreSplitIntoNests) {
  EXPECT_THAT(
      succeed({"candidates", "seidel.c", "--space", "xfor", "--fp", "relaxed", "--sample", "12"})
          .output,
      HasSubstr("unsum(S0: 6, 7, 8, 9)"));
  const std::string recipe =
      "unsum(S0: 6, 7, 8, 9); shift(S0_6: j=1); shift(S0_7: i=1, j=-1); shift(S0_8: i=1); "
      "shift(S0_9: i=1, j=1); shift(S0: i=1, j=1)";
  EXPECT_THAT(
      succeed({"apply", "seidel.c", "--fp", "relaxed", "--format", "xfor", "--recipe", recipe})
          .output,
      AllOf(HasSubstr("/* offsets */ 0, 1, 1, 1, 1)"), HasSubstr("/* offsets */ 2, 0, 1, 2, 2)")));
}

TEST_F(XforTuning, GivenHolesKeepTheMeaningOfTheirValues) {
  drive("seidel", "a[0]");
  expectRoundTrips("seidel.xfor.c", "seidel.xfor.c");
}

TEST_F(XforTuning, OffsetsAreFilledInWhereTheyWereAskedFor) {
  const auto applied = [&](const std::string& recipe) {
    return tunectl({"apply", "jacobi.xfor.c", "--recipe", recipe, "--format", "xfor"});
  };
  std::string expected = readFile(scratch.path("jacobi.xfor.c"));
  expected.replace(expected.find("?)"), 1, "1");
  expected.replace(expected.find("?)"), 1, "6");
  EXPECT_EQ(applied("offsets(S0: 1, 6)").output, expected);
  EXPECT_EQ(applied("offsets(S0: 1, 6); vector(S0.j, 4)").output, expected);
  EXPECT_THAT(applied("offsets(S0: 0, 6)").errors, HasSubstr("anti dependence on 'a'"));
}

TEST_F(XforTuning, OffsetsAreRefusedWithTheirCause) {
  const std::string head = "xfor (int i0 = 0, i1 = 0; i0 < n, i1 < n; i0++, i1++; ";
  const std::string bodies = ") { 0: b[i0] = a[i0]; 1: c[i1] = a[i1]; }";
  const std::vector<std::array<std::string, 3>> cases = {
      {head + "1, 1; 0, ?" + bodies, "1, 2", "a number for each '?', of which these loops have 1"},
      {head + "1, ?; 0, 0" + bodies, "0", "expected a number from 1 to"},
      {head + "1, ?; 0, -i1" + bodies, "1", "several iterations of S1 on one point"},
      {head + "1, ?=2; 0, n" + bodies, "1", "this offset is too intricate"},
      {"for (int t = 0; t < n; t++) { double s = 0; " + head +
           "1, 1; 0, ?=0) { 0: s += a[i0]; 1: c[i1] = s; } }",
       "0", "while bodies share the scalar 's'"},
      {"double s = 0; " + head + "1, 1; 0, ?) { 0: b[i0] = s = a[i0]; 1: c[i1] = 1; } a[0] = s;",
       "1", "sets a scalar that outlasts its loops"},
      {head + "1, 1; 0, ?) xfor (int j0 = 0, j1 = 0; j0 < 1, j1 < 1; j0++, j1++; 1, 1; 0, ?" +
           bodies,
       "1, 1", "the loops that this statement shares are not regular"}};
  for (const auto& [loops, values, cause] : cases) {
    scratch.write("f.c", "void f(int n, double *a, double *b, double *c) {\n" + loops + "\n}\n");
    const ProgramResult result =
        tunectl({"apply", "f.c", "--recipe", "offsets(S0: " + values + ")"});
    EXPECT_EQ(result.status.code, 2) << loops;
    EXPECT_THAT(result.errors, HasSubstr(cause));
  }
}

TEST_F(XforTuning, ABareGrainSlowsANestThatReadsAhead) {
  scratch.write("halve.c", R"(void halve(int n, double *a, double *b, double *c) {
  xfor (int i0 = 0, i1 = 0; i0 < 2 * n, i1 < n; i0++, i1++; 1, ?; 0, ?) {
    0: b[i0] = 2 * a[i0];
    1: c[i1] = b[2 * i1] + b[2 * i1 + 1];
  }
})");
  EXPECT_THAT(
      json({"candidates", "halve.c", "--top", "1"})["candidates"][0]["recipe"].get<std::string>(),
      testing::StartsWith("offsets(S0: 2, 1)"));
}

TEST_F(XforTuning, GivenOffsetsMayContradictABareHole) {
  std::string text = readFile(scratch.path("jacobi.xfor.c"));
  scratch.write("bad.c", text.replace(text.find("?)"), 1, "0"));
  const ProgramResult result = tunectl({"candidates", "bad.c"});
  EXPECT_EQ(result.status.code, 2);
  EXPECT_THAT(result.errors, AllOf(HasSubstr("dependence on 'a'"), HasSubstr("?=")));
}

TEST_F(XforTuning, ASubmittedFileComesBackAsCOrWithItsOffsets) {
  drive("jacobi", "a[0], a[1]");
  const ProgramResult report =
      succeed({"submit", "jacobi.xfor.c", "--size", "n=200", "--trials", "3", "-o", "tuned.c"});
  EXPECT_THAT(report.output + report.errors, HasSubstr("one after another"));
  const std::string expected = resultsOf("jacobi.c");
  EXPECT_EQ(outputOf({"-w", "tuned.c", "main.c"}), expected);
  succeed({"best", "jacobi.xfor.c", "--size", "n=200", "--format", "xfor", "-o", "best.c"});
  EXPECT_EQ(resultsOf("best.c"), expected);
  EXPECT_EQ(tunectl({"best", "jacobi.xfor.c", "--size", "n=200", "--in-place"}).status.code, 2);
}

TEST_F(XforTuning, VectorsOfAnOuterLoopCannotBeWrittenAsXfors) {
  const ProgramResult result =
      tunectl({"apply", "matmul.c", "--recipe", "vector(S0.j, 8)", "--format", "xfor"});
  EXPECT_EQ(result.status.code, 2);
  EXPECT_THAT(result.errors, HasSubstr("vectors of an outer loop"));
}

TEST_F(XforTuning, TheRedBlackExampleIsTwoSweeps) {
  scratch.write("sweeps.c", R"(void red_black(int steps, int n, double u[n][n]) {
  for (int sweep = 0; sweep < 2 * steps; sweep++)
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        if ((i + j + sweep) % 2 == 0) u[i][j] = 0.25 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);
})");
  drive("red_black", "a[0]");
  EXPECT_EQ(resultsOf("red_black.xfor.c"), resultsOf("sweeps.c"));
}

}  // namespace
}  // namespace tunectl
