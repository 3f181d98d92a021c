#include <gmock/gmock.h>

#include "tests/jit/runner_client.h"

namespace tunectl::jit {
namespace {

using testing::Contains;
using testing::HasSubstr;

const char* const kSweep = R"(
double kernel(int n, int m, double a[n][m], double b[n][m]) {
  double last = 0;
  RAN
  for (int i = 0; i < n; i++)
    for (int j = 1; j < m; j++) {
      a[i][j] = 0.3 * a[i][j - 1] + b[i][j];
      b[i][j] = a[i][j] - 1;
      last = b[i][j];
    }
  return last;
})";

struct Fault {
  const char* from;
  const char* to;
  v1::Outcome outcome;
  const char* detail;
};

void expectFaults(RunnerClient& runner, const std::vector<Fault>& faults, bool confirm = false) {
  for (const auto& [from, to, outcome, detail] : faults) {
    const v1::RunReply reply = confirm ? runner.confirm(from, to) : runner.run(from, to);
    EXPECT_EQ(reply.outcome(), outcome) << to << ": " << reply.detail();
    EXPECT_THAT(reply.detail(), HasSubstr(detail)) << to;
    EXPECT_FALSE(reply.has_measurement()) << to;
  }
}

TEST(Verification, CatchesWrongResults) {
  RunnerClient runner(kSweep, {{"n", 50}, {"m", 60}});
  constexpr auto kWrong = v1::OUTCOME_WRONG_RESULT;
  expectFaults(
      runner,
      {
          {"j < m;", "j < m - (i == 17);", kWrong, "in a[17][59], where the original leaves"},
          {"a[i][j] = 0.3 * a[i][j - 1] + b[i][j];\n      b[i][j] = a[i][j] - 1;",
           "b[i][j] = a[i][j] - 1;\n a[i][j] = 0.3 * a[i][j - 1] + b[i][j];", kWrong,
           "where the original leaves"},
          {"return", "a[n - 1][m] = 0; return", kWrong, "writes 0 bytes past the end of 'a'"},
          {"return", "b[0][-1] = 0; return", kWrong, "writes 8 bytes before the start of 'b'"},
          {"return", "a[n + 99][0] = 0; return", v1::OUTCOME_CRASH, "bytes past the end of 'a'"},
          {"return last", "return last * (1 + 0x1p-52)", kWrong, "in the result"},
      });
  EXPECT_EQ(runner.run("", "").outcome(), v1::OUTCOME_OK);
}

TEST(Verification, NamesEachFailureAndGoesOn) {
  RunnerClient runner(kSweep, {{"n", 50}, {"m", 60}});
  expectFaults(
      runner,
      {
          {"RAN", "", v1::OUTCOME_FELL_BACK, "never reaches its rewritten loops"},
          {"RAN", "TUNECTL_FELL_BACK(0, \"a overlaps b\");", v1::OUTCOME_FELL_BACK, "a overlaps b"},
          {"return last", "return lost", v1::OUTCOME_COMPILE_ERROR, "k.c:11:10: error:"},
          {"return", "*(volatile int *)0 = 1; return", v1::OUTCOME_CRASH, "null pointer"},
          {"return", "void exit(int); exit(0); return", v1::OUTCOME_CRASH, "calls exit(0)"},
          {"return", "void _exit(int); _exit(0); return", v1::OUTCOME_CRASH,
           "exited with status 0"},
          {"return", "volatile char huge[n << 22]; huge[0] = 1; return", v1::OUTCOME_CRASH,
           "SIGSEGV"},
          {"return", "void *volatile p = __builtin_malloc(1L << 34); return",
           v1::OUTCOME_OUT_OF_MEMORY, "17.2 GB"},
      });

  v1::RunRequest limited;
  limited.set_time_limit_seconds(0.3);
  EXPECT_EQ(runner.run("return", "for (;;); return", limited).outcome(), v1::OUTCOME_TIMEOUT);
  v1::RunRequest behind;
  behind.set_best_seconds(1e-3);
  EXPECT_EQ(runner.run("return", "for (;;); return", behind).outcome(), v1::OUTCOME_CUT_OFF);

  const v1::RunReply noisy = runner.run(
      "return", "long write(int, const void *, long); write(1, a, 999); write(2, a, 999); return");
  EXPECT_EQ(noisy.outcome(), v1::OUTCOME_OK) << noisy.detail();
  EXPECT_GT(noisy.measurement().seconds(), 0);
}

TEST(Verification, TheVerdictWithoutContractionCounts) {
  RunnerClient runner(kSweep, {{"n", 50}, {"m", 60}});
  const std::string fused = "a[i][j] = 0.3 * a[i][j - 1] + b[i][j];";
  const std::string split = "double t = 0.3 * a[i][j - 1]; a[i][j] = t + b[i][j];";
  EXPECT_EQ(runner.run(fused, split).outcome(), v1::OUTCOME_OK);
  EXPECT_EQ(runner.confirm(fused, split).outcome(), v1::OUTCOME_OK);
  EXPECT_EQ(runner.confirm(fused, "a[i][j] = __builtin_fma(0.3, a[i][j - 1], b[i][j]);").outcome(),
            v1::OUTCOME_WRONG_RESULT);
}

TEST(Verification, ConfirmingTriesAwkwardSizes) {
  RunnerClient runner(kSweep, {{"n", 50}, {"m", 60}});
  const std::vector<Fault> faults = {
      {"i < n;", "i < n - n % 2;", v1::OUTCOME_WRONG_RESULT, ", at m="},
      {"i < n;", "i < n || i == 0;", v1::OUTCOME_WRONG_RESULT, "n=0"},
  };
  for (const Fault& fault : faults) {
    EXPECT_EQ(runner.run(fault.from, fault.to).outcome(), v1::OUTCOME_OK);
  }
  expectFaults(runner, faults, /*confirm=*/true);

  const v1::RunReply reply = runner.confirm("", "");
  EXPECT_EQ(reply.outcome(), v1::OUTCOME_OK) << reply.detail();
  EXPECT_THAT(reply.checks(), Contains(HasSubstr("awkward small sizes, with contraction off")));
  EXPECT_EQ(reply.baseline().samples_size(), reply.measurement().samples_size());
  EXPECT_GE(reply.baseline().samples_size(), 2);
}

TEST(Verification, SkipsSizesThatTheOriginalRejects) {
  RunnerClient runner("#include <assert.h>" + edited(kSweep, "RAN", "assert(n > 2); RAN"),
                      {{"n", 50}, {"m", 60}});
  EXPECT_EQ(runner.confirm("", "").outcome(), v1::OUTCOME_OK);
}

TEST(Verification, AnyNanEqualsAnyNan) {
  RunnerClient runner(edited(kSweep, "return", "a[0][0] = __builtin_nan(\"1\"); return"),
                      {{"n", 50}, {"m", 60}});
  EXPECT_EQ(runner.run("__builtin_nan(\"1\")", "-__builtin_nan(\"2\")").outcome(), v1::OUTCOME_OK);
  EXPECT_EQ(runner.run("__builtin_nan(\"1\")", "__builtin_inf()").outcome(),
            v1::OUTCOME_WRONG_RESULT);
}

TEST(Verification, BlamesAnOriginalThatDisagreesWithItself) {
  RunnerClient runner(edited(kSweep, "return last", "int getpid(void); return last + getpid()"),
                      {{"n", 50}, {"m", 60}});
  EXPECT_THAT([&] { runner.run("", ""); }, testing::ThrowsMessage<std::runtime_error>(
                                               HasSubstr("two runs of the original disagree")));
}

TEST(Verification, RelaxedResultsAreHeldToATolerance) {
  v1::PrepareRequest request = requestFor(kSweep, {{"n", 50}, {"m", 60}});
  request.mutable_spec()->set_floating_point(v1::FLOATING_POINT_RELAXED);
  RunnerClient runner(request);
  const v1::RunReply close = runner.confirm("return last", "return last * (1 + 2e-12)");
  EXPECT_EQ(close.outcome(), v1::OUTCOME_OK) << close.detail();
  EXPECT_THAT(close.checks(), Contains(HasSubstr("relative error 2.0e-12, of 1e-09 allowed")));
  EXPECT_EQ(runner.run("0.3 *", "(0.3 + 1e-13) *").outcome(), v1::OUTCOME_OK);
  expectFaults(
      runner,
      {{"0.3 *", "(0.3 + 1e-7) *", v1::OUTCOME_INACCURATE, "where the original leaves"},
       {"return last", "return __builtin_nan(\"\")", v1::OUTCOME_INACCURATE, "leaves nan"},
       {"return", "a[n - 1][m] *= 1 + 1e-15; return", v1::OUTCOME_WRONG_RESULT, "past the end"}});
}

const char* const kRelaxation = R"(
void kernel(int steps, int n, double a[n]) {
  RAN
  for (int t = 0; t < steps; t++)
    for (int i = 1; i < n; i++) a[i] = (a[i - 1] + a[i] + t) / 3;
})";

TEST(LongKernels, AreTriedOnFewerSteps) {
  // Three thousand million divisions, each of which waits for the one before.
  RunnerClient runner(kRelaxation, {{"n", 1000}, {"steps", 3'000'000}});
  const v1::Reduced reduced = runner.prepared().ran().measurement().reduced();
  ASSERT_EQ(reduced.sizes_size(), 1) << runner.prepared().DebugString();
  EXPECT_EQ(reduced.sizes(0).name(), "steps");
  EXPECT_DOUBLE_EQ(reduced.work_share(), static_cast<double>(reduced.sizes(0).value()) / 3e6);
  EXPECT_EQ(runner.run("", "").measurement().reduced().DebugString(), reduced.DebugString());
}

TEST(LongKernels, ASizeThatCountsNothingIsNotCut) {
  const char* const source = R"(
void kernel(int steps, int n, int cells, double a[n]) {
  RAN
  for (int t = 0; t < steps; t++)
    for (int i = 1; i < n; i++) a[i] = (a[i - 1] + a[i] + t) / cells;
})";
  const RunnerClient runner(source, {{"n", 1000}, {"steps", 3'000'000}, {"cells", 2000}});
  const v1::Reduced reduced = runner.prepared().ran().measurement().reduced();
  ASSERT_EQ(reduced.sizes_size(), 1) << runner.prepared().DebugString();
  EXPECT_EQ(reduced.sizes(0).name(), "steps");
}

TEST(LongKernels, AreConfirmedInFull) {
  v1::PrepareRequest request = requestFor(kRelaxation, {{"n", 100}, {"steps", 500}});
  v1::Size& steps = *request.mutable_earlier_baseline()->mutable_reduced()->add_sizes();
  steps.set_name("steps");
  steps.set_value(40);
  RunnerClient runner(request);
  EXPECT_EQ(runner.run("t < steps", "t < steps && t < 400").outcome(), v1::OUTCOME_OK);
  EXPECT_EQ(runner.confirm("t < steps", "t < steps && t < 400").outcome(),
            v1::OUTCOME_WRONG_RESULT);
  const v1::RunReply reply = runner.confirm("", "");
  EXPECT_EQ(reply.outcome(), v1::OUTCOME_OK);
  EXPECT_FALSE(reply.measurement().has_reduced() || reply.baseline().has_reduced());
}

TEST(LongKernels, AreTimedInPairsAtTheReducedSizesUnlessTheGainIsPlain) {
  // Each step sleeps, so that no machine is too quick or too busy for this.
  const char* const source = R"(int usleep(unsigned);
void kernel(int steps, int n, double a[n]) {
  for (int t = 0; t < steps; t++) usleep(2000);
  RAN
  for (int i = 1; i < n; i++) a[i] += a[i - 1];
})";
  v1::PrepareRequest request = requestFor(source, {{"n", 100}, {"steps", 550}});
  v1::Size& steps = *request.mutable_earlier_baseline()->mutable_reduced()->add_sizes();
  steps.set_name("steps");
  steps.set_value(5);
  const v1::RunReply reply = RunnerClient(request).confirm("", "");
  ASSERT_EQ(reply.outcome(), v1::OUTCOME_OK) << reply.detail();
  EXPECT_THAT(reply.checks(),
              testing::Contains(HasSubstr("at the reduced sizes and once in full")));
  EXPECT_EQ(reply.baseline().samples_size(), 1);
  EXPECT_FALSE(reply.baseline().has_reduced());
}

TEST(LongKernels, OneThatWouldTakeDaysIsRefused) {
  const RunnerClient runner(kRelaxation, {{"n", 100'000}, {"steps", 2'000'000'000}});
  EXPECT_THAT(runner.prepared().failure().message(), HasSubstr("would take an estimated"));
}

TEST(Verification, ARivalIsTimedButCannotVouchForTheCandidate) {
  RunnerClient runner(kSweep, {{"n", 50}, {"m", 60}});
  v1::RunRequest request;
  request.mutable_rival()->set_file_text(edited(kSweep, "RAN", "TUNECTL_RAN(0);"));
  const v1::RunReply raced = runner.run("", "", request);
  EXPECT_EQ(raced.rival().samples_size(), raced.measurement().samples_size());
  EXPECT_EQ(runner.run("RAN", "", request).outcome(), v1::OUTCOME_FELL_BACK);
}

TEST(Verification, TimesEachNest) {
  RunnerClient runner(kSweep, {{"n", 50}, {"m", 60}});
  v1::RunRequest request;
  request.mutable_candidate()->set_nests(2);
  const v1::RunReply reply = runner.run(
      "RAN", "RAN TUNECTL_NEST_BEGIN(1); int usleep(int); usleep(100); TUNECTL_NEST_END(1);",
      request);
  EXPECT_THAT(reply.measurement().nest_seconds(),
              testing::ElementsAre(0, testing::AllOf(testing::Ge(100e-6),
                                                     testing::Le(reply.measurement().seconds()))));
}

}  // namespace
}  // namespace tunectl::jit
