// What vectors do with branches and loops on data, under each compiler and each instruction set
// that this processor has.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <regex>

#include "tests/compiler/each_build.h"

namespace tunectl::outcome {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

TEST(Masks, LetLanesThatPartStayInVectors) {
  for (const char* type : {"float", "short"}) {
    const Nest nest = nestOf({{"wet", type, 1}, {"a", type, 1}, {"b", type, 1}, {"c", type, 2}}, R"(
      for (int i = 0; i < n; i++) {
        if (wet[i] > 0) {
          a[i] = b[i + 1];
          if (c[0][0] > b[i + 1]) c[i + 1][1] = a[i];
        } else {
          b[i + 1] = wet[i] < -1 && c[i + 1][2] > 0;
        }
      })");
    EXPECT_THAT(loopsOf(nest, "vector(S0.i, 8)"),
                AllOf(HasSubstr("TUNECTL_LOAD_WHERE"), HasSubstr("TUNECTL_STORE_WHERE")));
    EXPECT_EQ(faultsInEachBuild(nest, {"vector(S0.i, 8)", "vector(S0.i, 16)"}), "") << type;
  }
}

TEST(Masks, LoadEachElementOfAnArmOnceAndStoreNoneThatEveryWayAssigns) {
  const Nest nest =
      nestOf({{"wet", "float", 1}, {"a", "float", 1}, {"b", "float", 1}, {"c", "float", 1}}, R"(
      for (int i = 0; i < n; i++) {
        if (wet[i] > 0) a[i] += (b[i] > 0 ? b[i] * c[i] : b[i] * c[i + 1]) - c[i];
        else a[i] -= 1;
      })");
  const std::string loops = loopsOf(nest, "vector(S0.i, 8)");
  EXPECT_THAT(loops, AllOf(testing::ContainsRegex("(LOAD_WHERE.*){3}"),
                           Not(testing::ContainsRegex("(LOAD_WHERE.*){4}")),
                           Not(HasSubstr("STORE_WHERE"))));
  EXPECT_EQ(faultsInEachBuild(nest, {"vector(S0.i, 8)", "vector(S0.i, 8, width=4)"}), "");
}

TEST(Masks, TakeLanesRoundALoopUntilTheLastHasLeft) {
  for (const char* body : {// A counter, and values that are read afterwards.
                           R"(double z = a[i]; int k = 0;
              while (k < 9 && z * z < 40) { double t = z * z; z = t - a[i + 1]; k++; }
              b[i] = z; count[i] = k;)",
                           // Both jumps, with stores between them.
                           R"(int k;
              count[i] = 1; b[i] += 1;
              for (k = 0; k < 6; k++) {
                if (c[k][i] > 1) break;
                b[i] += c[k][i];
                if (c[k][i] < 0) continue;
                if (a[i] > 0) { b[i] /= a[i]; if (b[i] > 2) break; }
                count[i]++;
              }
              a[i] = k;)",
                           // Elements that every iteration updates, through a short loop.
                           R"(for (double t = a[i]; t < 1; t += .75) {
                for (int s = 0; s < 3; s++) c[i][s] += c[i][(s + 1) % 3] * b[i];
                if (c[i][0] > 2) break;
                c[i][3] = t;
              })",
                           // Loops in a loop and in a branch, and variables that trade places.
                           R"(double p = a[i], q = 1;
              for (int k = 0; k < (count[i] & 3); k++) {
                if (p > 0) for (int w = k; w < 5; w++) { if (c[i][w] > p) break; q += __builtin_sqrt(p); }
                double t = p; p = q; q = t;
              }
              b[i] = p - q;)"}) {
    const Nest nest =
        nestOf({{"a", "double", 1}, {"b", "double", 1}, {"c", "double", 2}, {"count", "int", 1}},
               std::string("for (int i = 0; i < n; i++) {") + body + "}\n", /*isRestrict=*/true);
    const std::string inStep = "vector(S0.i, 8, width=4)";
    EXPECT_THAT(loopsOf(nest, inStep), HasSubstr("live"));
    EXPECT_EQ(faultsInEachBuild(nest, {"vector(S0.i, 4)", inStep}), "") << body;
  }
}

TEST(Masks, AreConstantWhereStatementsTakeTurns) {
  const Nest nest = nestOf({{"a", "int", 2}, {"b", "int", 2}}, R"(
    for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) {
      int v = a[i][j];
      if (j % 2) v += a[i][j + 1]; else if (i % 2) v = -v;
      b[i][j] = v + a[i][j + 1];
    })");
  const std::string recipe = "join(S0.j); vector(S0.j, 8)";
  EXPECT_THAT(loopsOf(nest, recipe), HasSubstr("8, 1, 10, 3, 12, 5, 14, 7)"));
  EXPECT_EQ(faultsInEachBuild(nest, {recipe, recipe + "; shift(S0: j=1); jam(S0.i, 2)"}), "");
}

TEST(Vectors, TakeARootOnceForAllTheBranchesThatItDecides) {
  const Nest nest = nestOf({{"a", "double", 1}, {"b", "double", 1}}, R"(
    for (int i = 0; i < n; i++) {
      double d = a[i], best = b[i];
      if (d > 0) { if (__builtin_sqrt(d) > .25 && __builtin_sqrt(d) < best) best = __builtin_sqrt(d); }
      b[i] = best;
    })");
  std::string loops = loopsOf(nest, "vector(S0.i, 4)");
  loops.resize(loops.find("continue"));  // The edge follows.
  const std::regex root("double<4> = __builtin_sqrt");
  EXPECT_EQ(std::distance(std::sregex_iterator(loops.begin(), loops.end(), root), {}), 1);
  EXPECT_EQ(faultsInEachBuild(nest, {"vector(S0.i, 4)"}), "");
}

TEST(Vectors, ComputeWhatFollowsAContinueOnce) {
  const std::string rest = "double t = a[i] / w; if (t > w) t = w; b[i] += t * t - a[i]; }\n";
  for (const char* start :
       {"switch (kind[i] & 3) { case 0: continue; case 1: w = 2; break; default: w = 3; }",
        "w = 2; if (kind[i] > 0) { if (a[i] > 0) continue; w = b[i]; }"}) {
    const Nest nest = nestOf({{"kind", "int", 1}, {"a", "double", 1}, {"b", "double", 1}},
                             "for (int i = 0; i < n; i++) { double w; " + (start + rest));
    const std::string loops = loopsOf(nest, "vector(S0.i, 4)");
    const std::regex inScalars("= (a.[^\n]*i.v[^\n]*|once#[^ ]*) / w");
    EXPECT_EQ(std::distance(std::sregex_iterator(loops.begin(), loops.end(), inScalars), {}), 1);
    EXPECT_EQ(faultsInEachBuild(nest, {"vector(S0.i, 4)"}), "") << start;
  }
}

TEST(Vectors, LoadTheOtherFieldsOfAStructAndRaiseNothingOnThem) {
  const std::string file = R"(
    #include <fenv.h>
    struct cell { int live; float a, b, unused, more; };
    void kernel(int n, struct cell *cells) {
      for (int i = 0; i < n; i++) if (cells[i].live) cells[i].a = cells[i].a * 2 + cells[i].b;
    })";
  EXPECT_THAT(loopsOf({file}, "vector(S0.i, 8)"), Not(HasSubstr("apart")));
  EXPECT_EQ(traceOf(file, "vector(S0.i, 8)", R"(
    static struct cell cells[16];
    for (int i = 0; i < 16; i++) {
      cells[i].live = i % 3;
      cells[i].a = cells[i].b = i % 3 ? 1 : __builtin_nansf("");
    }
    kernel(16, cells);
    return fetestexcept(FE_INVALID) || cells[1].a != 3 ||
           __builtin_memcmp(&cells[3].a, &cells[3].b, 4);)"),
            "tunectl: tuned\n");
}

TEST(Vectors, ReadWhatAllLanesShareOnlyIfOneNeedsIt) {
  const std::string file = R"(
    void kernel(int n, int steps, float *restrict a, const float *restrict rain) {
      for (int t = 0; t < steps; t++) for (int i = 0; i < n; i++)
        if (a[i] > 0) a[i] += steps > 9 ? 1 : rain[t];
    })";
  const std::string recipe = "permute(S0: i, t); vector(S0.i, 8)";
  EXPECT_THAT(loopsOf({file}, recipe), Not(HasSubstr("apart")));
  EXPECT_EQ(traceOf(file, recipe, R"(
    float a[19] = {0}, rain[2] = {2, 3};
    kernel(19, 2, a, 0);
    a[1] = a[18] = 1;
    kernel(19, 10, a, 0);
    kernel(19, 2, a, rain);
    return a[0] != 0 || a[1] != 16 || a[18] != 16;)"),
            "tunectl: tuned\ntunectl: tuned\ntunectl: tuned\n");
}

TEST(Trim, LeavesTheInteriorOfAMaskedGridWithoutMasks) {
  const Nest nest = nestOf({{"wall", "signed char", 2}, {"a", "float", 2}, {"b", "float", 2}}, R"(
    for (int i = 1; i < n; i++) for (int j = 1; j < m; j++)
      b[i][j] = wall[i][j] > 0 ? a[i][j] : a[i][j] + (wall[i - 1][j] > 0 ? 1 : a[i][j + 1]);)");
  const std::string trimmed = "trim(S0); distribute(S0, S0_border, at=j); vector(S0.j, 8)";
  EXPECT_THAT(loopsOf(nest, "vector(S0.j, 8)"), HasSubstr("apart"));
  EXPECT_THAT(loopsOf(nest, trimmed), Not(HasSubstr("apart")));
  EXPECT_EQ(faultsInEachBuild(nest, {trimmed, "trim(S0); vector(S0.j, 8); jam(S0.i, 2)"}), "");
  EXPECT_THAT(refusalOf(nest, "trim(S0); trim(S0)"), HasSubstr("sure of all its elements already"));
  EXPECT_THAT(refusalOf(nestOf({{"a", "float", 1}, {"b", "float", 1}},
                               "for (int i = 0; i < n; i++) if (a[i] > 0) a[i] = b[i];\n"),
                        "trim(S0)"),
              HasSubstr("no interior"));
}

TEST(Scalars, ThatABranchAssignsStayInLocals) {
  const Nest nest = nestOf({{"a", "float", 1}}, R"(
    int count = 2;
    for (int i = 0; i < n; i++) { if (a[i] > 0) count++; a[i] -= 1; }
    results[0] = count;)");
  EXPECT_THAT(loopsOf(nest, ""), HasSubstr("count_now# = count_now# + 1"));
  EXPECT_EQ(faultsInEachBuild(nest, {"", "reassociate(S0); vector(S0.i, 4)"}), "");
}

/// Two threads run the kernel at once, each with its own `who`. Each changes only what is its own.
std::string traceOfTwoThreads(const std::string& file, const std::string& recipe,
                              const std::string& check) {
  return traceOf("#include <pthread.h>\n" + file + R"(
    pthread_barrier_t start;
    void *run(void *who) { pthread_barrier_wait(&start); kernel((long)who, 4000); return 0; })",
                 recipe,
                 R"(
    pthread_t other;
    pthread_barrier_init(&start, 0, 2);
    for (int i = 0; i < 64; i++) owner(i) = i % 2;
    pthread_create(&other, 0, run, (void *)1);
    run(0);
    pthread_join(other, 0);)" +
                     check);
}

TEST(Threads, KeepTheFieldsThatAnotherOneWrites) {
  const std::string file = R"(
    struct { int owner; float sum, rest[3]; } cells[64];
    #define owner(i) cells[i].owner
    void kernel(int who, int steps) {
      for (int t = 0; t < 100 * steps; t++) for (int i = 0; i < 64; i++)
        if (cells[i].owner == who) cells[i].sum += 1;
    })";
  for (const char* recipe : {"vector(S0.i, 8)", "permute(S0: i, t); vector(S0.i, 8)"}) {
    EXPECT_EQ(traceOfTwoThreads(file, recipe,
                                "for (int i = 0; i < 64; i++) if (cells[i].sum != 4e5) return 1;"),
              "tunectl: tuned\ntunectl: tuned\n")
        << recipe;
  }
}

TEST(Threads, KeepAScalarThatAnotherOneWrites) {
  const std::string file = R"(
    int owners[64], count;
    #define owner(i) owners[i]
    void kernel(int who, int steps) {
      for (int t = 0; t < (who ? steps : 200 * steps); t++) for (int i = 0; i < 64; i++)
        if (owners[i] * who > (t < 0)) count++;
    })";
  EXPECT_EQ(traceOfTwoThreads(file, "", "return count != 32 * 4000;"),
            "tunectl: tuned\ntunectl: tuned\n");
}

TEST(Masks, FinishARowWhereTheyAreCheap) {
  const Nest nest =
      nestOf({{"a", "float", 1}, {"b", "double", 1}},
             "for (int i = 1; i < n; i++) { double q = 1 / b[i]; q += b[0]; a[i] -= q; }\n");
  EXPECT_THAT(loopsOf(nest, "vector(S0.i, 16); target(avx512)"), HasSubstr("TUNECTL_STORE_WHERE"));
  EXPECT_THAT(loopsOf(nest, "vector(S0.i, 16); target(avx2)"), Not(HasSubstr("WHERE")));
  EXPECT_EQ(faultsInEachBuild(nest, {"vector(S0.i, 8)", "vector(S0.i, 16)"}), "");
}

TEST(Masks, ReachRowsBehindPointers) {
  const Nest nest = nestOf({{"live", "int", 1},
                            {"a", "float", 2, Nest::Layout::RowPointers},
                            {"b", "float", 2, Nest::Layout::RowPointers}},
                           R"(
    for (int i = 0; i < n; i++) for (int j = 0; j < m; j++)
      if (live[j] > 0) b[i][j] = a[i + 1][j];)");
  EXPECT_EQ(faultsInEachBuild(nest, {"vector(S0.j, 8)"}), "");
}

TEST(LoopsOnData, TakeTurnsWhereTheyUpdateWhatLanesShare) {
  const Nest nest = nestOf({{"a", "int", 1}, {"total", "int", 1}}, R"(
    for (int i = 0; i < n; i++)
      if (total[0] % 3 != 1) for (int k = 0; k < (a[i] & 3); k++) total[0] = total[0] % 97 * 3 + k + 1;)");
  EXPECT_EQ(faultsInEachBuild(nest, {"vector(S0.i, 4)"}), "");
}

}  // namespace
}  // namespace tunectl::outcome
