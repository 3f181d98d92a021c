// Nests and calls at which generated code is most likely to go wrong.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <regex>

#include "compiler/codegen/compiler.h"
#include "compiler/model/poly.h"
#include "compiler/splice/tuned_file.h"
#include "tests/compiler/outcome.h"
#include "tests/random/campaign.h"

namespace tunectl::outcome {
namespace {

using random::Nest;
using random::nestOf;

TEST(Vectors, NeverDivideWhereTheConditionFails) {
  const Nest nest = nestOf({{"a", "int", 1}, {"b", "int", 1}}, R"(
    for (int i = 0; i < n; i++) {
      int d = a[i] | 1;
      int q = 90 / d;
      d = a[i] & 1;
      b[i] = q + (d ? 90 / d : 0);
    })");
  EXPECT_EQ(faultsOf(nest, {"vector(S0.i, 4)", "jam(S0.i, 2)"}), "");
}

TEST(Vectors, KeepTheirOwnLocalsApartFromTheUsers) {
  for (const std::string name : {"chosen", "held", "saved", "next", "factor", "chose", "b_v"}) {
    const Nest nest = nestOf({{"a", "double", 1}, {"b", "double", 1}},
                             std::regex_replace(R"(
      for (int i = 0; i < n; i++) {
        double NAME = b[i] * 2, p = 0, q = 1;
        if (NAME > 0) p = NAME, q = 2;
        a[i] = p + q + NAME + b[i + 1];
      })",
                                                std::regex("NAME"), name));
    EXPECT_EQ(faultsOf(nest, {"vector(S0.i, 4)"}), "") << name;
  }
}

TEST(Vectors, FollowABranchThatGuardsLoadsAndStores) {
  const Nest nest = nestOf({{"wall", "int", 1}, {"f", "float", 2}, {"g", "float", 2}}, R"(
    float total = 0;
    for (int i = 0; i < n; i++) {
      if (wall[i] < 0) continue;
      float density = 0;
      for (int k = 0; k < 9; k++) density += f[i][k];
      for (int k = 0; k < 9; k++) g[i][k] = f[i][k] / density;
      total += density > 0 ? density : f[i][10];
    }
    results[0] = total;)");
  EXPECT_EQ(faultsOf(nest, {"vector(S0.i, 8)", "vector(S0.i, 8, width=4)"}), "");
}

const std::vector<std::string> kGcc = {"gcc", "-O2", "-ffp-contract=off"};

/// Whether the steady state of the recipe's loops has that text.
bool loopsHave(const Nest& nest, const std::string& recipe, const std::string& text) {
  const Compiler compiler(random::kernelOf(nest));
  return compiler.print(Compiler::Stage::Loops, recipe).find(text) != std::string::npos;
}

TEST(Vectors, ShuffleLanesThatLieAFewApartAndReadNothingBeyondThem) {
  for (const char* type : {"float", "unsigned char", "double"}) {
    const Nest nest = nestOf({{"a", type, 1}, {"b", type, 1}, {"c", type, 2}}, R"(
      for (int i = 0; i < n / 2; i++) {
        b[2 * i] = a[3 * i + 1] / 2 + a[2 * i] / 2;
        b[2 * i + 1] = a[4 * i];
        c[0][3 * i] = a[2 * i + 1];
      })");
    EXPECT_TRUE(loopsHave(nest, "vector(S0.i, 8)", "]+21<8>"));
    EXPECT_TRUE(loopsHave(nest, "vector(S0.i, 8)", "]+8<8> ="));
    EXPECT_EQ(faultsOf(nest, {"vector(S0.i, 8)", "vector(S0.i, 8, width=4)", "vector(S0.i, 16)"}),
              "")
        << type;
  }
}

TEST(Vectors, WidenAndNarrowBetweenAllTypes) {
  const Nest nest = nestOf(
      {{"u", "unsigned char", 1}, {"s", "short", 1}, {"f", "float", 1}, {"l", "long", 1}}, R"(
    for (int i = 0; i < n; i++) {
      float level = u[i] * 0.5f + (s[i] & 63);
      f[i] = (double)s[i] + (signed char)l[i];
      s[i] = level;
      u[i] = l[i] > 0 ? (unsigned char)level : (unsigned char)l[i];
    })");
  EXPECT_EQ(faultsOf(nest, {"vector(S0.i, 8)", "vector(S0.i, 4)"}, kGcc), "");
}

TEST(Vectors, BlendABranchOnElementsThatAreSureToExist) {
  const Nest nest = nestOf({{"a", "double", 1}, {"b", "double", 1}, {"c", "double", 1}}, R"(
    for (int i = 0; i < n; i++) c[i] = b[i] + c[i];
    for (int i = 0; i < n; i++) if (a[i] > 0) c[i] = b[i] / a[i];
    for (int i = 0; i < n; i++) if (a[i] > 0) c[i] = b[i + 1];)");
  EXPECT_FALSE(loopsHave(nest, "vector(S1.i, 4)", "apart"));
  EXPECT_TRUE(loopsHave(nest, "vector(S2.i, 4)", "apart"));  // Its last element may not.
  EXPECT_EQ(faultsOf(nest, {"vector(S1.i, 4); vector(S2.i, 4)"}, kGcc), "");
}

TEST(Vectors, PredicateABranchThatIsTooLargeToBeOneChoice) {
  std::string rounds;
  for (int round = 0; round < 12; ++round) rounds += "v = v / (v * v + 2) + v;";
  const Nest nest = nestOf({{"a", "double", 1}, {"b", "double", 2}}, R"(
    for (int i = 0; i < n; i++) {
      double v = a[i] + b[i][0];
      if (v > 1 && v < 9) {)" + rounds + R"(b[i][1] = v; if (v > 2) b[i][0] = 1 / v; }
      else b[i][1] = 0;
    })");
  EXPECT_FALSE(loopsHave(nest, "vector(S0.i, 4)", "apart"));
  EXPECT_EQ(faultsOf(nest, {"vector(S0.i, 4)", "vector(S0.i, 8, width=4)"}, kGcc), "");
}

TEST(Vectors, LoadWholeWhereDataChooseAmongNeighbours) {
  const Nest nest = nestOf({{"u", "double", 1}, {"q", "double", 1}, {"f", "double", 1}}, R"(
    for (int i = 0; i < n; i++) u[i] = -u[i];
    for (int i = 1; i < n; i++) {
      int donor, upwind;
      if (u[i] < 0) { donor = i + 1; upwind = donor + 1; } else { donor = i; upwind = i - 1; }
      u[i] = 1;
      f[i] = q[donor] - q[upwind];
    })");
  EXPECT_TRUE(loopsHave(nest, "vector(S1.i, 4)", "q[4 * i#at0 + 2]<4>"));
  EXPECT_EQ(faultsOf(nest, {"vector(S1.i, 4)", "fuse(S0.i, S1.i); jam(S1.i, 2)"}), "");
}

TEST(Vectors, ComputeOnNothingThatTheRegionOnlyWritesLater) {
  const Nest nest = nestOf({{"u", "double", 1}, {"a", "double", 1}, {"y", "double", 1}}, R"(
    for (int i = 0; i < n; i++) if (u[i] > 0) y[i] = u[i] * a[i]; else y[i] = 0;
    for (int i = 0; i < n; i++) a[i] = 0;)");
  EXPECT_TRUE(loopsHave(nest, "vector(S0.i, 4)", "apart"));
}

TEST(ChosenSubscripts, LeaveAConditionBehindTheTestThatGuardsIt) {
  const Nest nest = nestOf({{"u", "double", 1}, {"x", "double", 1}, {"y", "double", 1}}, R"(
    for (int i = 0; i < n; i++) y[i] = x[i > 0 ? (u[i - 1] < 0 ? i : i - 1) : 0];)");
  EXPECT_EQ(faultsOf(nest, {"jam(S0.i, 2)", "vector(S0.i, 4)"}), "");
}

TEST(ChosenSubscripts, AssumeNothingOfAnElementPastTheWall) {
  const char* const file =
      R"(void kernel(int n, int m, const double *restrict u, double *restrict x) {
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++) {
        int k = u[i * m + j] < 0 ? j + 1 : j;
        x[i * m + j] = 0.5 * x[i * m + k];
      } })";
  EXPECT_EQ(traceOf(file, "jam(S0.j, 2)", "static double u[12], x[12]; kernel(3, 4, u, x);"),
            "tunectl: tuned\n");
}

TEST(Vectors, GatherAndLeaveSumsAndCountsInTheirOrder) {
  const Nest nest = nestOf(
      {{"at", "unsigned", 1}, {"a", "double", 1}, {"b", "double", 1}, {"bins", "double", 1}}, R"(
    double least = 1, sum = 0;
    for (int i = 0; i < n; i++) {
      double x = a[at[i] & 7] * b[i];
      if (x < least) least = x;
      sum += x;
      sum += b[i];
      bins[at[i] & 3] += x;
      b[i] = sum + x;
    }
    results[0] = least;)");
  EXPECT_EQ(faultsOf(nest, {"vector(S0.i, 4)", "vector(S0.i, 4, width=2)"}), "");
}

TEST(Vectors, PassOnOnlyTheLastOfSeveralStoresToAnElement) {
  const Nest nest = nestOf({{"a", "double", 1}, {"b", "double", 1}, {"c", "double", 1}}, R"(
    for (int i = 0; i < n; i++) b[i / 2] = a[i];
    for (int i = 0; i < n; i++) c[i] = b[i / 2];)",
                           /*isRestrict=*/true);
  EXPECT_EQ(faultsOf(nest, {"fuse(S0.i, S1.i); vector(S0.i, 4)"}), "");
}

TEST(Vectors, OfTheCompilersOwnReadNothingBeforeALoopThatStridesBackwards) {
  Nest nest = nestOf({{"a", "int", 2}, {"b", "int", 2}, {"c", "int", 2}}, R"(
    for (int i = 0; i < 4; i++)
      for (int j = 0; j < m; j++)
        for (long k = n - 1; k >= 0; k -= 3) c[i][j] ^= (a[i][k + 2] + (b[k][j] >> 1)) % 101;)");
  nest.isTraceable = true;
  EXPECT_EQ(faultsOf(nest, {"jam(S0.j, 2)"}, {"gcc", "-O1", "-march=native"}), "");
}

TEST(Guard, FindsTheExtentOfAHistogramBesideASizeInMemory) {
  const std::string text = R"(
    void kernel(const int *n, double *counts) {
      for (int i = 0; i < *n; i++) counts[i * i] += 1;
    })";
  EXPECT_EQ(traceOf(text, "tile(S0: i=3)", R"(
      static union { double counts[64]; int words[128]; } u;
      int n = 8;
      kernel(&n, u.counts);
      u.words[30] = 8;
      kernel(&u.words[30], u.counts);)"),
            "tunectl: tuned\ntunectl: original: counts overlaps a size or a pointer\n");
}

TEST(Guard, SeesOverlapAtBothEndsOfWhatTestsAndClampsLetThrough) {
  for (const char* lookup :
       {"int k = x[i]; y[i] = k >= -2 && k + 1 < n ? table[k + 1] : 0;",
        "int k = x[i]; if (k < -1 || n - 1 < k) continue; y[i] = table[k];",
        "int k = x[i]; k = k < -1 ? -1 : k; if (k >= n) k = n - 1; y[i] = table[k];",
        "float t = x[i]; if (t < -1.5f) t = -1.5f; if (t > n - 0.5f) t = n - 0.5f; y[i] = "
        "table[(int)t];",
        "y[i] = table[(int)__builtin_floorf(__builtin_fminf(__builtin_fmaxf(x[i], -0.5f), n - "
        "1))];",
        "int k = x[i]; if (k > -2 && k < 1000000) y[i] = table[k];"}) {
    const std::string text = fmt::format(R"(
      void kernel(int n, const float *restrict x, float *y, const float *table) {{
        for (int i = 0; i < n; i++) {{ {} }}
      }})",
                                         lookup);
    // The loops read from table[-1] to table[3].
    EXPECT_EQ(traceOf(text, "vector(S0.i, 4)", R"(
        static float cells[20], x[] = {-2, -1, 2, 3};
        for (int start = 3; start <= 4; start++) kernel(4, x, cells + start, cells + 8);
        for (int start = 11; start <= 12; start++) kernel(4, x, cells + start, cells + 8);)"),
              "tunectl: tuned\ntunectl: original: table and y overlap\n"
              "tunectl: original: table and y overlap\ntunectl: tuned\n")
        << lookup;
    const Compiler compiler(random::kernelOf({text}));
    EXPECT_THAT(compiler.lower("").helpers, testing::HasSubstr("may_overlap")) << lookup;
  }
}

TEST(Vectors, GatherOnlyWhatActiveLanesChoose) {
  EXPECT_EQ(traceOf(R"(
    void kernel(int n, const int *restrict at, const float *restrict table, float *restrict y) {
      for (int i = 0; i < n; i++) y[i] = at[i] < 4 ? table[at[i]] : -1;
    })",
                    "vector(S0.i, 4)", R"(
    enum { kFar = 1 << 30 };
    int at[] = {kFar, 3, kFar, 1, kFar, kFar, kFar, kFar, 0, kFar, kFar, kFar};
    float table[] = {5, 6, 7, 8}, y[12];
    kernel(12, at, table, y);
    for (int i = 0; i < 12; i++) if (y[i] != (at[i] < 4 ? at[i] + 5 : -1)) return 1;)"),
            "tunectl: tuned\n");
}

TEST(Guard, InspectsTwoStatementsThatNameALocalAlike) {
  const Nest nest = nestOf({{"a", "double", 1}, {"b", "double", 1}, {"at", "unsigned", 1}}, R"(
    for (int i = 0; i < 1; i++) { unsigned k = at[i] & 7; a[k] += b[i]; }
    for (int i = 0; i < 1; i++) { unsigned k = at[i] & 3; b[k] += a[i]; }
    for (int i = 0; i < n; i++) a[i] += b[i];)");
  EXPECT_EQ(faultsOf(nest, {""}), "");
}

TEST(Guard, LeavesSizesBelowTheThresholdToTheOriginal) {
  const std::string text = R"(
    void kernel(int n, int m, double a[n][m]) {
      for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++) a[i][j] += 1;
    })";
  EXPECT_EQ(traceOf(text, "vector(S0.j, 4); threshold(S0, 100)", R"(
      static double cells[100];
      kernel(9, 11, (void *)cells);
      kernel(1, 100, (void *)cells);)"),
            "tunectl: original: the loops are too short to gain\ntunectl: tuned\n");
}

TEST(Guard, FollowsRaggedRows) {
  const std::string text = R"(
    void kernel(int n, double ***a) {
      for (int i = 0; i < n; i += 2)
        for (int j = 0; j <= i; j++)
          for (int k = 0; k <= j; k++) a[i][j][k] += 1;
    })";
  EXPECT_EQ(traceOf(text, "reverse(S0.k)", R"(
      static double cells[7];
      double *first[] = {cells}, *third[] = {cells + 1, cells + 2, cells + 4};
      double **planes[] = {first, (double **)8, third};
      kernel(3, planes);
      third[2] = cells + 3;
      kernel(3, planes);)"),
            "tunectl: tuned\ntunectl: original: rows overlap\n");
}

TEST(Guard, SeesPlanesThatShareATableAndRowsBetweenOthers) {
  const std::string text = R"(
    void kernel(int n, double ***a, double **b) {
      for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++)
          for (int k = 0; k < n; k++) a[i][j][k] = 2 * a[i][j][k] + b[j][k];
    })";
  EXPECT_EQ(traceOf(text, "reverse(S0.i)", R"(
      static double cells[600];
      double *first[] = {cells, cells + 101}, *second[] = {cells + 202, cells + 303};
      double **planes[] = {first, second}, *others[] = {cells + 404, cells + 404};
      kernel(100, planes, others);
      planes[1] = first;
      kernel(100, planes, others);
      planes[1] = second, others[1] = cells + 250;
      kernel(100, planes, others);)"),
            "tunectl: tuned\ntunectl: original: rows overlap\ntunectl: original: rows overlap\n");
}

TEST(Guard, LeavesAnUnusedTableAlone) {
  const std::string text = R"(
    void kernel(int n, const double *weight, double **extra, double *sum) {
      for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
          if (weight[j] > 0) sum[i] += extra[i][j];
    })";
  EXPECT_EQ(traceOf(text, "permute(S0: j, i)", R"(
      static double weight[4], sum[4];
      kernel(4, weight, 0, sum);)"),
            "tunectl: tuned\n");
}

TEST(Vectors, MaskOnlyTheStoresThatTheOriginalMayNeverMake) {
  const auto isMasked = [](const std::string& body, const std::string& recipe) {
    const Nest nest = nestOf({{"a", "int", 1}, {"b", "int", 1}}, body);
    EXPECT_EQ(faultsOf(nest, {recipe}), "");
    const Compiler compiler(random::kernelOf(nest));
    const std::string file = splice::spliced(nest.text, compiler.binding(), compiler.lower(recipe));
    return file.find("TUNECTL_UPDATE") != std::string::npos;
  };
  const std::string each = "for (int i = 0; i < n; i++) ";
  const std::string branch = "if (b[i] < a[i]) a[i] = b[i];";
  const std::string lanes = "reassociate(S0); vector(S0.i, 8)";
  EXPECT_TRUE(isMasked(each + branch, lanes));
  EXPECT_FALSE(isMasked(each + "a[i] = b[i] < a[i] ? b[i] : a[i];", lanes));
  EXPECT_FALSE(isMasked(each + branch + each + "a[i] += 1;", lanes));
  EXPECT_TRUE(isMasked(each + branch + "for (int i = 1; i < n; i++) a[i] += 1;", lanes));
}

TEST(Coalescing, AddsNoPointToARangeBesideAStride) {
  const std::string points = "m >= 1 and 1 <= a <= 2 or a % 2 = 1 and 1 <= a <= m";
  const isl::set set(poly::context(), "[m] -> { [a] : " + points + " }");
  EXPECT_TRUE(set.coalesce().is_equal(set));
  const isl::union_map map(poly::context(), "[m] -> { S[a] -> A[0] : " + points + " }");
  EXPECT_TRUE(map.coalesce().is_equal(map));
  const isl::pw_aff function(poly::context(), "[m] -> { [a] -> [(a)] : " + points + " }");
  EXPECT_TRUE(function.coalesce().domain().is_equal(set));
  const isl::set many(poly::context(),
                      "[m] -> { [a] : " + points + " or -9 <= a < -6 or -6 <= a < -3 or a = -20 }");
  EXPECT_TRUE(many.coalesce().is_equal(many));
  EXPECT_EQ(many.coalesce().n_basic_set(), 4);
  const isl::set halves(poly::context(), "{ [a] : a % 2 = 1 and (0 < a < 9 or 9 <= a < 20) }");
  EXPECT_EQ(halves.coalesce().n_basic_set(), 1);

  const Nest nest = nestOf({{"a", "double", 1}}, R"(
    for (int i = 1; i < n; i++)
      if ((m >= 1 && i <= 2) || (i % 2 == 1 && i <= m)) a[i] += 1;)");
  EXPECT_EQ(faultsOf(nest, {"tile(S0: i=4)", "vector(S0.i, 4)"}), "");
}

}  // namespace
}  // namespace tunectl::outcome
