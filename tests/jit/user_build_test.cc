// Confirming, where the user's compiler builds the original and the candidate.

#include <gmock/gmock.h>

#include <sstream>

#include "tests/jit/runner_client.h"

namespace tunectl::jit {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;

const char* const kScale = R"(
void kernel(int n, double a[n], double b[n]) {
  RAN
  for (int i = 0; i < n; i++) a[i] = 0.3 * a[i] + b[i];
})";

v1::PrepareRequest builtBy(const std::string& command, const std::string& text = kScale) {
  v1::PrepareRequest request = requestFor(text, {{"n", 200}});
  request.mutable_compiler()->set_required(true);
  std::istringstream words(command);
  for (std::string word; words >> word;) request.mutable_compiler()->add_words(word);
  return request;
}

TEST(UserBuild, IsCheckedAtAwkwardSizesWithAndWithoutThresholds) {
  RunnerClient runner(builtBy("gcc -O1"));
  EXPECT_EQ(runner.prepared().ran().compiler(), "gcc -O1");
  const v1::RunReply right = runner.confirm("", "");
  EXPECT_EQ(right.outcome(), v1::OUTCOME_OK) << right.detail();
  EXPECT_THAT(right.checks(), Contains(HasSubstr("same bits at 11 awkward small sizes")));
  for (const char* wrong :
       {"i < n - (!TUNECTL_THRESHOLDS && n == 3);", "i < n - (TUNECTL_THRESHOLDS && n == 3);"}) {
    const v1::RunReply reply = runner.confirm("i < n;", wrong);
    EXPECT_EQ(reply.outcome(), v1::OUTCOME_WRONG_RESULT);
    EXPECT_THAT(reply.detail(), HasSubstr("at n=3"));
  }
}

TEST(UserBuild, OtherRoundingIsRefusedWithItsCause) {
  if (!__builtin_cpu_supports("fma")) GTEST_SKIP() << "nothing fuses here";
  const char* sum = "a[i] = 0.3 * a[i] + b[i];";
  const char* apart = "{ volatile double t = 0.3 * a[i]; a[i] = t + b[i]; }";
  const v1::RunReply fused = RunnerClient(builtBy("gcc -O2 -mfma")).confirm(sum, apart);
  EXPECT_EQ(fused.outcome(), v1::OUTCOME_INACCURATE);
  EXPECT_THAT(fused.detail(),
              AllOf(HasSubstr("fuses"), HasSubstr("-ffp-contract=off"), HasSubstr("--fp relaxed")));
  EXPECT_EQ(RunnerClient(builtBy("gcc -O2 -mfma -ffp-contract=off")).confirm(sum, apart).outcome(),
            v1::OUTCOME_OK);

  RunnerClient fast(builtBy("gcc -O2 -ffast-math", edited(kScale, sum, "a[i] = b[i] / 3;")));
  const v1::RunReply rearranged = fast.confirm("b[i] / 3", "b[i] / (volatile double){3}");
  EXPECT_EQ(rearranged.outcome(), v1::OUTCOME_INACCURATE);
  EXPECT_THAT(rearranged.detail(), HasSubstr("as -ffast-math allows"));
}

TEST(UserBuild, SeesMemoryThatTheKernelAllocatesOrKeepsToItself) {
  RunnerClient runner(builtBy("gcc -O1", R"(#include <stdlib.h>
double *kernel(int n, double *a) {
  static double seen[200];
  double *copy = malloc(n * sizeof *copy);
  RAN
  for (int i = 0; i < n; i++) seen[i] = copy[i] = a[i];
  free(a);
  return copy;
})"));
  EXPECT_EQ(runner.confirm("", "").outcome(), v1::OUTCOME_OK);
  EXPECT_THAT(runner.confirm("free(a);", "if (n == 2) copy[1] = 0;").detail(),
              HasSubstr("memory that it allocates and keeps"));
  EXPECT_THAT(runner.confirm("free(a);", "if (n == 2) seen[1] = 0;").detail(),
              HasSubstr("seen[1]"));
}

TEST(UserBuild, LeavesOutTheRestOfTheProgram) {
  const std::string rest = R"(
extern int elsewhere;
void missing(void), abort(void);
void (*table[])(void) = {missing};
__attribute__((constructor)) static void begin(void) { if (elsewhere) missing(); abort(); }
int report(int step) { return undeclared("step", step); }
)";
  RunnerClient runner(builtBy("gcc -O1 -fno-plt", kScale + rest));
  EXPECT_EQ(runner.confirm("", "").outcome(), v1::OUTCOME_OK);
}

TEST(UserBuild, SizesAtWhichTheOriginalLeavesAValueUnsetAreSkipped) {
  const char* unset = R"(
double kernel(int n, double a[n], double *out) {
  double last, second;
  RAN
  for (int i = 0; i < n; i++) {
    last = a[i];
    if (i == 1) second = last;
  }
  *out = second;
  return last;
})";
  for (const char* command : {"gcc -O2", ""}) {
    RunnerClient runner(builtBy(command, unset));
    const v1::RunReply reply = runner.confirm("last, second", "last = 7, second = 8");
    EXPECT_EQ(reply.outcome(), v1::OUTCOME_OK) << reply.detail();
    EXPECT_EQ(runner.confirm("return last", "return last + (n == 2)").outcome(),
              v1::OUTCOME_WRONG_RESULT);
  }
}

TEST(UserBuild, OpenMpIsOnOnlyWhereTheBuildHasIt) {
  const std::string shared = edited(kScale, "RAN", "RAN\n#pragma omp parallel for");
  const char* needsOpenMp = "#ifndef _OPENMP\n#error\n#endif\nRAN";
  const auto hasOpenMp = [&](const v1::PrepareRequest& request) {
    RunnerClient runner(request);
    const bool inTrials = runner.run("RAN", needsOpenMp).outcome() == v1::OUTCOME_OK;
    EXPECT_EQ(runner.confirm("RAN", needsOpenMp).outcome() == v1::OUTCOME_OK, inTrials);
    return inTrials;
  };
  const auto byDefault = [](const std::string& text) {
    v1::PrepareRequest request = builtBy("cc -O3 -march=native", text);
    request.mutable_compiler()->set_required(false);
    return request;
  };
  EXPECT_FALSE(hasOpenMp(builtBy("gcc -O1", shared)));
  EXPECT_TRUE(hasOpenMp(builtBy("gcc -O1 -fopenmp", shared)));
  EXPECT_TRUE(hasOpenMp(byDefault(shared)));
  EXPECT_FALSE(hasOpenMp(byDefault(kScale)));
}

}  // namespace
}  // namespace tunectl::jit
