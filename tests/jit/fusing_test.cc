// What the runner learns of a compiler's fusing must hold at sizes and on data that it never saw.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/process.h"
#include "proto/engine_child.h"
#include "proto/runner_child.h"
#include "tests/support/scratch.h"

namespace tunectl::jit {
namespace {

using testing::HasSubstr;
using Words = std::vector<std::string>;

constexpr const char* kMain = R"(#include <stdio.h>
void kernel(int n, float *a, const float *b);
static float a[100 * 100], b[100 * 100];
int main(void) {
  unsigned seed = 7, hash = 0;
  for (int n = 1; n < 100; n++) {
    for (int i = 0; i < 2 * n * n; i++)
      (i % 2 ? a : b)[i / 2] = (int)(seed = seed * 1664525 + 1013904223) / 2e9f;
    for (int i = 0; i < n; i++) a[i * n + i] = 0.6f * n + 1;
    kernel(n, a, b);
    for (unsigned i = 0; i < sizeof a; i++) hash = hash * 31 + ((unsigned char *)a)[i];
  }
  printf("%x\n", hash);
})";

class Fusing : public testing::Test {
 protected:
  void SetUp() override {
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2")) GTEST_SKIP() << "these commands need AVX2";
#else
    GTEST_SKIP() << "these commands are for x86-64";
#endif
  }

  v1::RunReply survey(const std::string& loops, const Words& command) {
    text = "#include <math.h>\nvoid kernel(int n, float *restrict a, const float *restrict b) {" +
           loops + "\n}\n";
    v1::InspectRequest inspection;
    inspection.set_path(scratch.write("kernel.c", text));
    v1::Size& size = *inspection.add_sizes();
    size.set_name("n");
    size.set_value(length);
    const v1::KernelSpec spec = engine.inspect(inspection).kernels(0).spec();
    v1::Machine machine;
    machine.set_isa("avx2");
    engine.open(spec, machine, 0);
    v1::PrepareRequest request = preparationOf(spec, engine.lowerCounting());
    request.mutable_compiler()->mutable_words()->Add(command.begin(), command.end());
    request.mutable_compiler()->set_required(true);
    *request.mutable_survey() = engine.lowerSurvey();
    return RunnerChild({.needsScratch = true}).prepare(request, 120);
  }

  ProgramResult run(Words command, const std::string& file) const {
    command.insert(command.end(), {"-DTUNECTL_TRACE", scratch.write("built.c", file),
                                   scratch.write("main.c", kMain), "-lm", "-o", scratch.path("a")});
    EXPECT_EQ(runProgram({.arguments = command}).errors, "");
    return runProgram({.arguments = {scratch.path("a")}});
  }

  /// Returns the recipe with the steps that the survey adds.
  std::string expectSameBits(const std::string& loops, const std::string& recipe,
                             const Words& command) {
    const v1::RunReply found = survey(loops, command);
    EXPECT_EQ(found.why_untunable(), "");
    const v1::LowerReply lowered = engine.lower(recipe, found.fusing());
    const ProgramResult tuned = run(command, lowered.file_text());
    EXPECT_THAT(tuned.errors, HasSubstr("tunectl: tuned"));
    EXPECT_EQ(tuned.output, run(command, text).output) << lowered.recipe();
    return lowered.recipe();
  }

  Scratch scratch;
  EngineChild engine;
  std::string text;
  int length = 64;
};

const Words kHaswell = {"gcc", "-O3", "-march=haswell"};

TEST_F(Fusing, TakesASquareForTheProductThatGccMakesOfIt) {
  const char* loops = "for (int i = 0; i < n * n; i++) a[i] = powf(a[i], 2) - b[i];";
  EXPECT_THAT(expectSameBits(loops, "vector(S0.i, 8)", kHaswell), HasSubstr("contract(S0: left)"));
  EXPECT_THAT(expectSameBits(loops, "vector(S0.i, 8)", {"clang-19", "-O3", "-march=haswell"}),
              testing::Not(HasSubstr("contract")));
}

TEST_F(Fusing, FollowsAProductOutOfTheArmOfABranch) {
  // gcc copies the end of a loop's body into both arms.
  for (const char* choice :
       {"float slope = 0; if (b[i] * b[i + 1] > 0) slope = b[i] * (b[i + 1] / a[i]);",
        "float slope = b[i] * b[i + 1] > 0 ? b[i] * (b[i + 1] / a[i]) : 0;"}) {
    const std::string loops =
        fmt::format("for (int i = 0; i < n * n - 1; i++) {{ {} a[i] = b[i] + slope; }}", choice);
    EXPECT_THAT(expectSameBits(loops, "vector(S0.i, 8)", kHaswell),
                HasSubstr("contract(S0: right)"));
    EXPECT_THAT(expectSameBits(loops, "vector(S0.i, 8)", {"clang-19", "-O3", "-march=haswell"}),
                testing::Not(HasSubstr("contract")));
  }
}

TEST_F(Fusing, FollowsEachCommandThroughADotProduct) {
  const char* loops = R"(
    for (int i = 0; i < n; i++) {
      float sum = 0;
      for (int k = 0; k < n; k++) sum += b[i * n + k] * b[k];
      a[i] = sum;
    })";
  const std::string recipe = "distribute(S0, S1, S2); vector(S1.i, 8)";
  EXPECT_THAT(expectSameBits(loops, recipe, kHaswell),
              HasSubstr("contract(S1: none); contract(S1: right, last=4, at=k)"));
  EXPECT_THAT(expectSameBits(loops, recipe, {"gcc", "-O2", "-march=haswell", "-mtune=znver2"}),
              testing::EndsWith("contract(S1: none); target(avx2)"));
  EXPECT_EQ(expectSameBits(loops, recipe, {"clang-19", "-O3", "-march=haswell"}),
            recipe + "; target(avx2)");
}

TEST_F(Fusing, FollowsAProductIntoAShortLoop) {
  const char* loops = R"(
    for (int i = 0; i < n * n - 4; i++) {
      float sum = 0.3f * b[i];
      for (int k = 1; k < 4; k++) sum += b[i + k] * b[k];
      a[i] = sum;
    })";
  EXPECT_THAT(expectSameBits(loops, "join(S0.i); vector(S0.i, 8)", kHaswell),
              HasSubstr("contract(S0: left, right, right)"));
}

TEST_F(Fusing, LeavesProductsThatTheTestOfABreakShares) {
  EXPECT_THAT(expectSameBits(R"(
    for (int i = 0; i < n * n; i++) {
      float x = 0, y = 0;
      int k;
      for (k = 0; k < n; k++) {
        if (x * x + y * y > 4) break;
        float next = x * x - y * y + b[i];
        y = 2 * x * y + 0.1f;
        x = next;
      }
      a[i] = k;
    })",
                             "vector(S0.i, 8)", kHaswell),
              HasSubstr("contract(S0: none, none, left)"));
}

TEST_F(Fusing, FollowsAVectorLoopThatSparesItsLastIteration) {
  EXPECT_THAT(expectSameBits(R"(
    for (int i = 0; i < n / 2; i++) {
      float sum = 0;
      for (int k = 0; k < n; k++) sum += b[2 * (i * n + k)] * b[2 * k];
      a[i] = sum;
    })",
                             "distribute(S0, S1, S2); vector(S1.i, 8)", kHaswell),
              HasSubstr("spare=1"));
}

TEST_F(Fusing, FollowsLanesThatEachMakeASum) {
  EXPECT_THAT(expectSameBits(
                  R"(
    for (int i = 0; i < n; i++)
      for (int k = 0; k < n; k++) a[i] += b[k * 100 + i] * b[k];)",
                  "permute(S0: k, i); vector(S0.i, 16)",
                  {"gcc", "-O3", "-march=haswell", "-mtune=znver1", "-mprefer-vector-width=256"}),
              HasSubstr("at=i"));
}

TEST_F(Fusing, FollowsComplexProducts) {
  const char* loops = R"(
    float _Complex *z = (float _Complex *)a;
    const float _Complex *w = (const float _Complex *)b;
    for (int i = 0; i < n * n / 2 - 1; i++) z[i] = z[i] * w[i] + 0.3f * ~w[i + 1];)";
  for (const Words& command : {kHaswell, Words{"clang-19", "-O3", "-march=haswell"}})
    expectSameBits(loops, "unpair(S0); vector(S0.i, 8)", command);
}

TEST_F(Fusing, FollowsProductsThatAreNamedSharedOrInvariant) {
  expectSameBits(R"(
    for (int i = 1; i < n; i++)
      for (int j = 0; j < n; j++) {
        const float x = b[i * n + j], y = b[(i - 1) * n + j];
        const float named = x * y, shared = y * y;
        a[i * n + j] = (a[i * n + j] - named) * (shared + x) + shared * x - (b[i] * b[0] + x * x);
      })",
                 "vector(S0.j, 8)", kHaswell);
}

TEST_F(Fusing, IsSeenInASolverThoughItsDiagonalDominates) {
  expectSameBits(R"(
    for (int i = 0; i < n; i++) {
      for (int j = 0; j < i; j++) {
        for (int k = 0; k < j; k++) a[i * n + j] -= a[i * n + k] * a[j * n + k];
        a[i * n + j] /= a[j * n + j];
      }
      for (int k = 0; k < i; k++) a[i * n + i] -= a[i * n + k] * a[i * n + k];
      a[i * n + i] = sqrtf(a[i * n + i]);
    })",
                 "", {"gcc", "-O3", "-march=haswell", "-mtune=znver2"});
}

TEST_F(Fusing, IsReadFromRegistersWhereFewResultsShowIt) {
  // Small steps hide the rounding of the rates, in all but one result of thousands.
  expectSameBits(R"(
    for (int i = 0; i < n * n / 4; i++) {
      float *y = a + 4 * i, z[4], k[4][4];
      for (int s = 0; s < 4; s++) {
        for (int c = 0; c < 4; c++) z[c] = y[c] + (s == 0 ? 0 : 0.001f * k[s - 1][c]);
        const float forth = b[i] * z[0] * z[1], back = b[i + 1] * z[2];
        k[s][0] = back - forth, k[s][1] = -forth, k[s][2] = forth - back, k[s][3] = back;
      }
      for (int c = 0; c < 4; c++) y[c] += 0.0003f * (k[0][c] + 2 * k[1][c] + 2 * k[2][c] + k[3][c]);
    })",
                 "vector(S0.i, 8)", kHaswell);
}

TEST_F(Fusing, FollowsProductsThatNeighboursInAWindowShare) {
  const char* loops = R"(
    for (int y = 1; y < n - 1; y++)
      for (int x = 1; x < n - 1; x++) {
        float energy = 0;
        for (int dy = -1; dy <= 1; dy++)
          for (int dx = -1; dx <= 1; dx++)
            energy += b[(y + dy) * n + x + dx] * b[(y + dy) * n + x + dx];
        a[y * n + x] = energy;
      })";
  length = 300;
  EXPECT_THAT(expectSameBits(loops, "join(S0.x); vector(S0.x, 8)", kHaswell),
              HasSubstr("over=3, nth=1"));
}

TEST_F(Fusing, IsNotVouchedForWhereALoopEndsOnlyOnceInACall) {
  length = 300;
  const v1::RunReply found = survey(R"(
    for (int x = 1; x < n - 1; x++) {
      float energy = 0;
      for (int y = 0; y < 3; y++)
        for (int dx = -1; dx <= 1; dx++) energy += b[y * n + x + dx] * b[y * n + x + dx];
      a[x] = energy;
    })",
                                    kHaswell);
  EXPECT_THAT(found.why_untunable(), HasSubstr("-ffp-contract=off"));
}

TEST_F(Fusing, FollowsAProductThroughAVariableThatOutlastsTheLoop) {
  const char* loops = R"(
    float in = 0, out = 0;
    for (int i = 1; i < n * n; i++) {
      in = b[i - 1] * a[i];
      out = b[i] * b[i];
      a[i] = in - out + 1;
    }
#ifdef VERBOSE
    a[0] = in / out;
#endif)";
  EXPECT_THAT(expectSameBits(loops, "join(S0.i); vector(S0.i, 8)", kHaswell),
              HasSubstr("contract(S0: left)"));
}

TEST_F(Fusing, ThatNoTableFitsIsNamedWithTheWaysOn) {
  const v1::RunReply rearranged = survey(R"(
    for (int i = 0; i < n; i++)
      for (int k = 0; k < n; k++) a[i] += b[i * n + k] * b[k];)",
                                         {"gcc", "-O3", "-march=haswell", "-ffast-math"});
  EXPECT_THAT(rearranged.why_untunable(),
              testing::AllOf(HasSubstr("-ffp-contract=off"), HasSubstr("--fp relaxed")));
}

}  // namespace
}  // namespace tunectl::jit
