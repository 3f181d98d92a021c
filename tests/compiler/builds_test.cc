// One tuned file under many commands: its instruction set, its bits and its side effects.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <regex>
#include <sstream>

#include "base/process.h"
#include "compiler/codegen/compiler.h"
#include "compiler/splice/tuned_file.h"
#include "tests/compiler/outcome.h"
#include "tests/random/campaign.h"
#include "tests/support/scratch.h"

namespace tunectl::outcome {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::string kClang = "clang-19";
constexpr const char* kTuned = "tunectl: tuned\n";

// `a` and `b` hold the same random numbers in every run, and show() prints their bits.
constexpr const char* kDriver = R"(
#include <errno.h>
#include <fenv.h>
#include <stdio.h>
#include <sys/mman.h>
enum { kCount = 4096 };
static double a[kCount] __attribute__((aligned(4096))), b[kCount];
static void show(void) {
  unsigned long hash = 0;
  for (unsigned i = 0; i < sizeof a; i++) hash = hash * 31 + ((unsigned char *)a)[i];
  printf("%lx\n", hash);
}
static void calls(void (*volatile call)(int, double *, const double *));
int main(void) {
  unsigned seed = 1;
  for (int i = 0; i < 2 * kCount; i++)
    (i % 2 ? a : b)[i / 2] = (seed = seed * 1664525 + 1013904223) / 3e9 + 0.1;
  calls(kernel);
}
static void calls(void (*volatile call)(int, double *, const double *)) {
)";

constexpr const char* kProduct = R"(
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) a[i * n + j] += b[i * n + k] * b[k * n + j];)";
constexpr const char* kBlocked =
    "tile(S0: k=16); permute(S0: k.1, i, j); jam(S0.i, 2); vector(S0.j, 8, width=4); "
    "pack(b, at=S0.k.1)";

std::string fileOf(const std::string& loops) {
  return "#include <math.h>\nvoid kernel(int n, double *a, const double *b) {" + loops + "\n}\n";
}

std::string tunedFileOf(const std::string& file, const std::string& recipe) {
  const Compiler compiler(random::kernelOf({file}));
  return splice::spliced(file, compiler.binding(), compiler.lower(recipe));
}

class Builds : public testing::Test {
 protected:
  void SetUp() override {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) targets = {"avx2"};
    if (__builtin_cpu_supports("avx512vl")) targets.emplace_back("avx512");
#endif
    if (targets.empty()) GTEST_SKIP() << "this processor has no AVX2";
  }

  /// Compiles the text with the command, to which `more` is added.
  ProgramResult compile(const std::string& command, const std::string& text,
                        const std::string& more) const {
    std::istringstream words(fmt::format("{} {} {}", command, scratch.write("a.c", text), more));
    const ProgramResult result =
        runProgram({.arguments = {std::istream_iterator<std::string>(words), {}}});
    EXPECT_TRUE(result.status.succeeded()) << command << ": " << result.errors;
    return result;
  }

  ProgramResult run(const std::string& command, const std::string& file, const std::string& calls,
                    std::vector<std::string> launcher = {}) const {
    compile(command, file + kDriver + calls + "}\n",
            "-D_GNU_SOURCE -DTUNECTL_TRACE -lm -o " + scratch.path("a"));
    launcher.push_back(scratch.path("a"));
    const ProgramResult result = runProgram({.arguments = launcher});
    EXPECT_TRUE(result.status.succeeded()) << command << ": " << result.status.describe();
    return result;
  }

  /// Requires the output of `reference`, by default the loops themselves. Returns the trace.
  std::string traceUnder(const std::string& command, const std::string& loops,
                         const std::string& recipe, const std::string& calls,
                         const std::string& reference = "") const {
    const ProgramResult tuned = run(command, tunedFileOf(fileOf(loops), recipe), calls);
    EXPECT_THAT(tuned.output, HasSubstr("\n"));
    EXPECT_EQ(tuned.output,
              run(command, fileOf(reference.empty() ? loops : reference), calls).output)
        << command << " with " << recipe;
    return tuned.errors;
  }

  /// The same under gcc -O2, for each instruction set that this processor has.
  void expectSameForEachTarget(const std::string& loops, const std::string& recipe,
                               const std::string& calls, const std::string& flags = "") const {
    for (const std::string& target : targets)
      EXPECT_EQ(traceUnder("gcc -O2 " + flags, loops, withTarget(recipe, target), calls), kTuned);
  }

  std::vector<std::string> targets;
  Scratch scratch;
};

TEST_F(Builds, PlainBuildsUseTheWideRegistersAndFuseNothing) {
  const std::string recipe = "permute(S0: i, k, j); vector(S0.j, 16); target(avx512)";
  for (const std::string& command :
       {std::string("gcc -O2"), kClang + " -O2", kClang + " -O2 -fopenmp"}) {
    const std::string assembly =
        compile(command, tunedFileOf(fileOf(kProduct), recipe + "; parallel(S0.i)"), "-S -o -")
            .output;
    EXPECT_THAT(assembly, testing::ContainsRegex("vmulpd[^\n]*zmm")) << command;
    EXPECT_THAT(assembly, Not(testing::ContainsRegex("vfmadd[^\n]*pd"))) << command;
  }
}

TEST_F(Builds, BitsFollowTheCommand) {
  for (const std::string& command :
       {std::string("gcc -O2"), std::string("gcc -O1 -march=native"), kClang + " -O2",
        std::string("gcc -O3 -march=native -ffp-contract=off"), kClang + " -O2 -march=native",
        kClang + " -O2 -march=native -ffp-contract=off"}) {
    EXPECT_EQ(traceUnder(command, kProduct, withTarget(kBlocked, targets.back()),
                         "call(37, a, b); show();"),
              kTuned);
  }
}

TEST_F(Builds, GccKeepsLoopsThatReadOneArrayAtTwoStrides) {
  const std::string loops =
      "for (int i = 1; i < n; i++) a[i + 2] -= 0.3 * (fabs(a[i + i]) + a[i + 1]) + 0.04;";
  for (const char* command : {"gcc -O1", "gcc -O2"}) {
    EXPECT_EQ(traceUnder(command, loops, withTarget("tile(S0: i=32)", targets.back()),
                         "call(37, a, b); show();"),
              kTuned);
  }
}

TEST_F(Builds, TheUsersLoopsRunWhereOursCouldLoseOrDiffer) {
  const auto reasonUnder = [&](const std::string& command) {
    return traceUnder(command, kProduct, withTarget(kBlocked, "avx2"), "call(37, a, b); show();");
  };
  EXPECT_THAT(reasonUnder("gcc -O0"), HasSubstr("optimisation"));
  EXPECT_THAT(reasonUnder("gcc -O2 -ffast-math"), HasSubstr("may rearrange floating point"));
  EXPECT_THAT(reasonUnder("gcc -O2 -mfpmath=387"), HasSubstr("may rearrange floating point"));
  EXPECT_THAT(reasonUnder(kClang + " -O2 -ffp-contract=fast"), HasSubstr("would fuse"));
}

TEST_F(Builds, AnOlderProcessorMeetsNoInstructionThatItLacks) {
  for (const std::string& compiler : {std::string("gcc"), kClang}) {
    const auto onProcessor = [&](const char* model, const char* target) {
      return run(compiler + " -O2", tunedFileOf(fileOf(kProduct), withTarget(kBlocked, target)),
                 "call(9, a, b); show();", {"qemu-x86_64", "-cpu", model})
          .errors;
    };
    EXPECT_THAT(onProcessor("Nehalem", "avx2"), HasSubstr("the processor lacks AVX2"));
    EXPECT_THAT(onProcessor("Haswell", "avx512"), HasSubstr("the processor lacks AVX-512"));
    EXPECT_THAT(onProcessor("Haswell", "avx2"), HasSubstr(kTuned));
  }
}

TEST_F(Builds, AShortCallOfKnownSizeLeavesNoTraceOfTuning) {
  const std::string file = "static void kernel(int n, double *a, const double *b) {" +
                           std::string(kProduct) +
                           "}\nvoid step(double *a, const double *b) { kernel(4, a, b); }\n";
  const std::string tuned = tunedFileOf(file, std::string(kBlocked) + "; threshold(S0, 4096)");
  for (const std::string& compiler : {std::string("gcc"), kClang}) {
    const std::string assembly = compile(compiler + " -O2", tuned, "-S -o -").output;
    const size_t begin = assembly.find("\nstep:");
    EXPECT_THAT(assembly.substr(begin, assembly.find(".cfi_endproc", begin) - begin),
                testing::AllOf(HasSubstr("mul"), Not(HasSubstr("kernel"))));
  }
}

TEST_F(Builds, ContractChoosesEachProduct) {
  const char* loops = R"(
    for (int i = 0; i < n; i++) {
      const double t = b[i] * b[i + 1];
      a[i] = (a[i] * b[i] - a[i] * b[i + 2]) * (b[i + 3] - t) + -(a[i] * a[i]);
    })";
  const char* reference = R"(
    for (int i = 0; i < n; i++) {
      volatile double first = a[i] * b[i], square = a[i] * a[i];
      volatile double last = fma(-a[i], b[i + 2], first) * fma(-b[i], b[i + 1], b[i + 3]);
      a[i] = last - square;
    })";
  const std::string recipe =
      withTarget("contract(S0: right, right, none); vector(S0.i, 8)", targets.back());
  const char* calls = "call(999, a, b); show();";
  EXPECT_EQ(traceUnder("gcc -O2 -march=native", loops, recipe, calls, reference), kTuned);
  EXPECT_EQ(traceUnder(kClang + " -O2 -march=native", loops, recipe, calls, reference), kTuned);
  EXPECT_EQ(traceUnder("gcc -O2 -march=native -ffp-contract=off", loops, recipe, calls), kTuned);
}

TEST_F(Builds, ContractMayFuseOnlyTheIterationsThatAreLeftOver) {
  const auto referenceFor = [](const char* counter) {
    return fmt::format(R"(
      for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
          for (int k = 0; k < n; k++) {{
            volatile double product = b[i * n + k] * b[k * n + j];
            a[i * n + j] = {} < n / 8 * 8 ? a[i * n + j] + product
                                          : fma(b[i * n + k], b[k * n + j], a[i * n + j]);
          }})",
                       counter);
  };
  for (const char* counter : {"k", "j"}) {
    for (const char* order : {kBlocked, "permute(S0: i, k, j); jam(S0.k, 3); vector(S0.j, 4)"}) {
      const std::string recipe =
          fmt::format("{}; contract(S0: none); contract(S0: right, last=8, at={})", order, counter);
      EXPECT_THAT(traceUnder("gcc -O2 -march=native", kProduct, withTarget(recipe, targets.back()),
                             "for (int n = 1; n < 40; n += 3) call(n, a, b), show();",
                             referenceFor(counter)),
                  Not(HasSubstr("original")));
    }
  }
}

TEST(Contract, RefusesChoicesThatDoNotFitTheStatement) {
  const random::Nest nest{fileOf(kProduct)};
  EXPECT_EQ(refusalOf(nest, "contract(S0: right, none)"), "contract: S0 has 1 multiply-add");
  EXPECT_EQ(refusalOf(nest, "contract(S0: left)"),
            "contract: multiply-add 1 has no product on that side");
  EXPECT_EQ(refusalOf(nest, "contract(S0: all)"),
            "contract: expected none, left or right, not 'all'");
  EXPECT_EQ(refusalOf(nest, "contract(S0: none, last=8)"), "contract: 'last' and 'at' go together");
  EXPECT_EQ(refusalOf(nest, "contract(S0: none, last=6, at=k)"),
            "contract: 'last' must be a power of two");
  EXPECT_EQ(refusalOf(nest, "contract(S0: none, spare=1)"),
            "contract: 'spare' needs 'last' and 'at'");
  EXPECT_EQ(refusalOf(nest, "target(z80)"),
            "target: expected build, avx, avx2 or avx512, not 'z80'");
}

TEST_F(Builds, ABranchThatIsNotTakenStoresNothing) {
  // Only the first page may be written, and only there are elements out of range.
  const char* calls = R"(
    for (int i = 0; i < 512; i += 3) a[i] = -a[i];
    mprotect(a + 512, sizeof a - 4096, PROT_READ);
    call(kCount - 1, a + 1, b);
    show();)";
  const char* clamp = "for (int i = 0; i < n; i++) if (a[i] < 0) a[i] = 0;";
  expectSameForEachTarget(clamp, "vector(S0.i, 8, width=4)", calls);
  EXPECT_EQ(
      traceUnder(kClang + " -O2", clamp, withTarget("vector(S0.i, 8)", targets.back()), calls),
      kTuned);
  for (const std::string& target : targets) {
    const std::string recipe = "vector(S0.i, 8, width=4); parallel(S0.i, threads=2)";
    EXPECT_EQ(traceUnder(kClang + " -O2 -fopenmp", clamp, withTarget(recipe, target), calls),
              kTuned);
  }
  for (const char* portable :
       {"vector(S0.i, 2)",
        "tile(S0: i=64); offload(memory=2K, at=S0.i.1, tiles=1); local(a, at=S0.i.1)"})
    EXPECT_EQ(traceUnder("gcc -O2", clamp, portable, calls), kTuned);
}

TEST_F(Builds, AMinimumUnderABranchStoresNothingWhereItLoses) {
  const char* calls = R"(
    for (int i = 0; i < kCount; i++) b[i] = i < 512 ? a[i] / 2 : a[i] + 1;
    mprotect(a + 512, sizeof a - 4096, PROT_READ);
    call(kCount, a, b);
    show();)";
  expectSameForEachTarget(
      "for (int i = 0; i < n; i++) if (__builtin_fabs(b[i]) < a[i]) a[i] = __builtin_fabs(b[i]);",
      "reassociate(S0); vector(S0.i, 4)", calls);
}

TEST_F(Builds, LanesThatTheSourceSkipsRaiseNothing) {
  const char* calls = R"(
    for (int i = 0; i < kCount; i += 3) b[i] = i % 2 ? 0 : -1e300;
    feenableexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW);
    errno = 0;
    call(999, a, b);
    printf("%d\n", errno);
    show();)";
  for (const char* guarded : {"a[i] / b[i]", "sqrt(b[i]) + a[i]", "log(b[i])", "b[i] * b[i] + a[i]",
                              "(int)b[i] + (float)b[i]", "1 / b[0] < 0 || b[i] * 1e9 < a[i]"}) {
    expectSameForEachTarget(
        fmt::format("for (int i = 0; i < n; i++) a[i] = b[i] > 0 ? {} : a[i] + b[0];", guarded),
        "vector(S0.i, 4)", calls);
  }
}

TEST_F(Builds, PaddingRaisesNothing) {
  const char* calls = R"(
    b[3] = INFINITY;
    feclearexcept(FE_ALL_EXCEPT);
    call(21, a, b);
    printf("%d\n", fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW));
    show();)";
  expectSameForEachTarget(kProduct, kBlocked, calls);
  expectSameForEachTarget(
      std::regex_replace(kProduct, std::regex(R"(\] \* b)"), "] / b"), kBlocked,
      std::string("b[3] = 1;") + std::regex_replace(calls, std::regex("INFINITY"), "1"));
}

TEST_F(Builds, ThreadsShareTheCallersRoundingFlagsAndErrno) {
  expectSameForEachTarget(R"(
      for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) a[i * n + j] = sqrt(b[i * n + j]) * b[0] + a[i * n + j] * b[1];)",
                          "vector(S0.j, 4); parallel(S0.i, threads=2)", R"(
      #pragma omp parallel num_threads(2)
      feclearexcept(FE_ALL_EXCEPT);
      b[1] = 0;
      b[30 * 32 + 5] = -1;
      errno = 0;
      fesetround(FE_DOWNWARD);
      call(32, a, b);
      printf("%d %d\n", errno, fetestexcept(FE_INVALID));
      a[30 * 32 + 5] = 0;
      show();)",
                          "-fopenmp -frounding-math");
}

TEST_F(Builds, ComplexPartsKeepInfinitiesThatTheFormulaWouldLose) {
  const char* loops = R"(
    double _Complex *z = (double _Complex *)a, turn = __builtin_complex(0.6, 0.8), sum = 0;
    const double _Complex *w = (const double _Complex *)b;
    for (int i = 0; i < n; i++) z[i] = b[i] > 0.3 ? -z[i] : z[i] + 2, z[i] = z[i] * w[i] * turn - ~w[i];
    for (int i = 0; i < n; i++) sum += __builtin_cabs(w[i]) * (float _Complex)w[i];
    z[n] = sum;)";
  const char* calls = R"(
    a[4] = a[5] = b[22] = INFINITY, a[12] = -INFINITY, a[13] = a[30] = NAN, b[4] = 1, b[5] = 0;
    call(37, a, b);
    for (int i = 0; i < 76; i++) a[i] = a[i] == a[i] ? a[i] : 7;
    show();)";
  const std::string recipe = "unpair(S0); vector(S0.i, 8)";
  expectSameForEachTarget(loops, recipe, calls);
  EXPECT_EQ(traceUnder(kClang + " -O2", loops, withTarget(recipe, targets.back()), calls), kTuned);
}

TEST_F(Builds, OnlyRelaxedLoopsCallTheVectorLibrary) {
  const std::string file = fileOf(R"(
    for (int i = 0; i < n; i++) a[i] = exp(b[i]) + (b[i] > 0.5 ? log(b[i] - 0.5) : pow(a[i], 1.4));)");
  const char* calls = R"(
    double worst = 0, before[99];
    for (int i = 0; i < 99; i++) before[i] = a[i];
    errno = 0;
    call(99, a, b);
    for (int i = 0; i < 99; i++)
      worst = fmax(worst, fabs(a[i] - exp(b[i]) - (b[i] > 0.5 ? log(b[i] - 0.5) : pow(before[i], 1.4))));
    printf("%d %d", worst < 1e-13, errno);)";
  for (const std::string& target : targets) {
    const std::string recipe =
        withTarget(target == "avx2" ? "vector(S0.i, 4)" : "vector(S0.i, 8)", target);
    const Compiler compiler(random::kernelOf({.text = file, .isRelaxed = true}));
    const std::string relaxed = splice::spliced(file, compiler.binding(), compiler.lower(recipe));
    EXPECT_THAT(compile("gcc -O2", tunedFileOf(file, recipe), "-S -o -").output,
                Not(HasSubstr("_ZGV")));
    for (const std::string& command : {std::string("gcc -O2"), kClang + " -O2"}) {
      EXPECT_THAT(compile(command, relaxed, "-S -o -").output, HasSubstr("vv_pow"));
      EXPECT_EQ(run(command, relaxed, calls).output, "1 0") << command;
    }
  }
}

TEST_F(Builds, TheLargestErrorNeedsNoNanWhereTheBuildHasNone) {
  for (const std::string operands : {"fabs(b[i]), a[0]", "a[0], fabs(b[i])"}) {
    const std::string file = fileOf("for (int i = 0; i < n; i++) a[0] = fmax(" + operands + ");");
    const Compiler compiler(random::kernelOf({.text = file, .isRelaxed = true}));
    const std::string recipe = withTarget("reassociate(S0); vector(S0.i, 8, width=4)", targets[0]);
    const std::string relaxed = splice::spliced(file, compiler.binding(), compiler.lower(recipe));
    for (const std::string& command :
         {std::string("gcc -O2 -ffinite-math-only"), kClang + " -O3 -ffast-math"}) {
      const char* calls = "call(8, a, b); show();";
      EXPECT_EQ(run(command, relaxed, calls).output, run(command, file, calls).output) << command;
    }
  }
}

TEST_F(Builds, ThreadsOnOneCoreMoveApartAndStayFree) {
  const std::string file =
      "#include <sched.h>\n" +
      tunedFileOf(fileOf("for (int i = 0; i < n; i++) a[i] += b[i];"), "parallel(S0.i, threads=2)");
  const char* calls = R"(
    cpu_set_t before, after;
    unsigned long taken[16] = {0};
    sched_getaffinity(0, sizeof before, &before);
    call(99, a, b);
    TUNECTL_TAKE_CORE(taken, 0);
    TUNECTL_TAKE_CORE(taken, 1); /* As a second thread that wakes on the same core. */
    sched_getaffinity(0, sizeof after, &after);
    int cores = 0;
    for (int i = 0; i < 16; i++) cores += __builtin_popcountl(taken[i]);
    printf("%d %d", cores == (CPU_COUNT(&before) > 1 ? 2 : 1), CPU_EQUAL(&before, &after));)";
  EXPECT_EQ(run("gcc -O2 -fopenmp", file, calls).output, "1 1");
}

TEST_F(Builds, ExtremesOfZerosKeepTheirSign) {
  const char* calls = R"(
    for (int i = 0; i < kCount; i++) a[i] = a[i] < 0.8 ? 0.0 : -0.0, b[i] = b[i] < 0.8 ? 0.0 : -0.0;
    call(60, a, b);
    show();)";
  for (const char* body :
       {"for (int i = 0; i < n; i++) a[j] = fmax(a[j], b[i * n + j]);",
        "for (int i = 0; i < n; i++) a[i * n + j] = fminf(b[i * n + j], a[i * n + j]);",
        "for (int i = 0; i < n; i++) a[i * n + j] = fmax(0.0, b[i * n + j]);",
        "for (int i = 0; i < n; i++) { double x = a[i], y = b[j]; a[i] = fmin(y, x); }",
        "double m = -1; for (int i = 0; i < n; i++) m = fmax(b[i * n + j], m); a[j] = m;",
        "double m = 1; for (int i = 0; i < n; i++) m = fmin(m, b[i * n + j]); a[j] = m;"}) {
    const std::string loops = fmt::format("for (int j = 0; j < n; j++) {{ {} }}", body);
    for (const std::string& command : {std::string("gcc -O2"), kClang + " -O2"})
      EXPECT_EQ(traceUnder(command, loops, withTarget("", targets.back()), calls), kTuned) << body;
  }
}

TEST_F(Builds, ExtremesInLanesAreTheLibrarysForEachPairOfOddValues) {
  const char* calls = R"(
    const double odd[] = {0.0, -0.0, 1, -1, 5e-324, INFINITY, -INFINITY, NAN, __builtin_nans("")};
    for (int kinds = 8; kinds <= 9; kinds++) {
      for (int i = 0; i < 144; i++) a[i] = odd[i % kinds], b[i] = odd[i / kinds % kinds];
      feclearexcept(FE_ALL_EXCEPT);
      call(12, a, b);
      if (kinds == 8) printf("%d", fetestexcept(FE_INVALID));
      for (int i = 0; i < 144; i++) a[i] = isnan(a[i]) ? 7 : a[i];
      show();
    })";
  for (const char* value : {"fmax(a[i], b[i])", "fmin(a[i], b[i])", "fmax(0.0, a[i])",
                            "fminf(b[i], a[i])", "fmaxf(a[i], -0.0f)"}) {
    const std::string loops = fmt::format("for (int i = 0; i < n * n; i++) a[i] = {};", value);
    for (const std::string& target : targets) {
      EXPECT_EQ(traceUnder("gcc -O2", loops, withTarget("vector(S0.i, 8, width=4)", target), calls),
                std::string(kTuned) + kTuned)
          << value << " for " << target;
    }
  }
}

TEST_F(Builds, NoWarningIsNew) {
  const std::string file = "void kernel(int n, double *a, const double *b);\n" + fileOf(kProduct);
  const std::string tuned = tunedFileOf(
      file, withTarget(std::string(kBlocked) + "; parallel(S0.i); threshold(S0, 99)", "avx512"));
  const std::string ofGcc =
      "gcc -std=c99 -O2 -Wall -Wextra -Wpedantic -Wshadow -Wcast-qual -Wcast-align=strict "
      "-Wconversion "
      "-Wundef -Wunused-macros -Wfloat-equal -Wdouble-promotion -Wbad-function-cast -Wc++-compat "
      "-Wdeclaration-after-statement -Wredundant-decls -Wnested-externs -Wmissing-prototypes -Wvla "
      "-Wlogical-op -Wduplicated-branches -Wnull-dereference -Winline -Wwrite-strings -Wpadded";
  for (const std::string& command :
       {ofGcc, ofGcc + " -march=native -fopenmp",
        kClang + " -O2 -fopenmp -Weverything -Wno-unsafe-buffer-usage"}) {
    EXPECT_EQ(compile(command, file, "-c -o /dev/null").errors, "");
    EXPECT_EQ(compile(command, tuned, "-c -o /dev/null").errors, "");
  }
}

}  // namespace
}  // namespace tunectl::outcome
