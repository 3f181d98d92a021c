// Tuned files, as the user's own compilers see them.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <regex>

#include "base/process.h"
#include "tests/support/scratch.h"

namespace tunectl {
namespace {

using testing::HasSubstr;
using testing::Not;
using Words = std::vector<std::string>;

/// Each copy has the same static functions, and an entry of its own. It needs no header.
const char* const kLibrary = R"(#define N 29
typedef float real;
static real a[N][N], b[N][N], c[N][N];
static unsigned char pixels[N * N];

/* The product. */
static void product(void) {
	int i, j, k;
	for (i = 0; i < N; i++)
		for (j = 0; j < N; j++) {
			real sum = 0;
			for (k = 0; k < N; k++)
				sum += a[i][k] * b[k][j];
			c[i][j] = sum;
		}
}

static void blur(int n, unsigned char *p) { for (int i = 1; i < n; i++) for (int j = 1; j < n; j++) p[i * n + j] = (p[(i - 1) * n + j] + p[i * n + j - 1]) / 2 + 1; }

static void relax(int n, real u[n][n], real v[n][n]) {
#pragma omp parallel for
    for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++)
            u[i][j] = 0.25f * (v[i - 1][j] + v[i + 1][j] + v[i][j - 1] + v[i][j + 1]);  // Jacobi
}

double ENTRY(void) {
  double total = 0;
  for (int k = 0; k < N * N; k++) {
    a[k / N][k % N] = (real)(k % 7) / 3;
    b[k / N][k % N] = (real)(k % 11) / 7;
    pixels[k] = (unsigned char)(k * 31);
  }
  product();
  blur(N, pixels);
  relax(N, a, c);
  for (int k = 0; k < N * N; k++) total += (double)(k % 13 + 1) * (a[k / N][k % N] + pixels[k]);
  return total;
}
)";

const char* const kMain = R"(#include <stdio.h>
double first(void), second(void);
int main(void) { return printf("%a %a\n", first(), second()) < 0; }
)";

class DropIn : public testing::Test {
 protected:
  ProgramResult run(const Words& command) const {
    ProgramResult result = runProgram(
        {.arguments = command,
         .environment = {{"TUNECTL_HOME", scratch.path("home")}, {"OMP_NUM_THREADS", "2"}},
         .directory = scratch.path()});
    EXPECT_TRUE(result.status.succeeded()) << command[0] << ": " << result.errors;
    return result;
  }

  /// Tunes each function in turn, in place, with a random candidate.
  void tune(const std::string& file, int seed) const {
    for (const std::string function : {"product", "blur", "relax"}) {
      run({kTunectl, "candidates", file, "--function", function, "--sample", "1", "--seed",
           std::to_string(seed), "--emit", "out"});
      std::filesystem::rename(scratch.path("out/" + function + "-001.c"), scratch.path(file));
    }
  }

  /// Without their places, which tuning moves.
  static std::multiset<std::string> warningsOf(const std::string& errors) {
    const std::regex warning("warning: [^\r\n]*");
    std::multiset<std::string> warnings;
    for (std::sregex_iterator match(errors.begin(), errors.end(), warning), end; match != end;
         ++match) {
      warnings.insert(match->str());
    }
    return warnings;
  }

  static std::string library(const std::string& entry) {
    return std::regex_replace(kLibrary, std::regex("ENTRY"), entry);
  }

  static constexpr const char* kTunectl = TUNECTL_BIN_DIR "/tunectl";
  Scratch scratch;
};

TEST_F(DropIn, FilesTunedTwiceLinkTogetherWithNoNewWarning) {
  scratch.write("main.c", kMain);
  int seed = 0;
  for (const std::string entry : {"first", "second"}) {
    scratch.write(entry + ".c", library(entry));
    scratch.write(entry + "-tuned.c", library(entry));
    for (int round = 0; round < 2; ++round) tune(entry + "-tuned.c", ++seed);
  }
  for (const char* compiler : {"gcc", TUNECTL_C_COMPILER}) {
    for (const char* openMp : {"-fopenmp", "-fno-openmp"}) {
      SCOPED_TRACE(std::string(compiler) + ' ' + openMp);
      const auto build = [&](const std::string& suffix, const char* trace) {
        return warningsOf(
            run({compiler, "-O2", "-Wall", "-Wextra", "-ffp-contract=off", openMp, trace, "main.c",
                 "first" + suffix, "second" + suffix, "-o", "program"})
                .errors);
      };
      const auto warnings = build(".c", "-UTUNECTL_TRACE");
      const std::string expected = run({scratch.path("program")}).output;
      const bool traces = openMp == std::string("-fopenmp");
      EXPECT_EQ(build("-tuned.c", traces ? "-DTUNECTL_TRACE" : "-UTUNECTL_TRACE"), warnings);
      const ProgramResult result = run({scratch.path("program")});
      EXPECT_EQ(result.output, expected);
      std::string trace;
      for (int region = 0; traces && region < 6; ++region) trace += "tunectl: tuned\n";
      EXPECT_EQ(result.errors, trace);
    }
  }
}

TEST_F(DropIn, CompilesForOtherTargets) {
  scratch.write("a.c", library("entry"));
  tune("a.c", 1);
  for (const std::string target : {"aarch64-linux-gnu", "i686-linux-gnu", "x86_64-windows-msvc"}) {
    const ProgramResult result = run(
        {TUNECTL_C_COMPILER, "--target=" + target, "-std=c99", "-Wall", "-Wextra", "-S", "a.c"});
    EXPECT_EQ(result.errors, "") << target;
  }
}

TEST_F(DropIn, ACompilerThatGetsTheOriginalLoopsSaysSoAndDrawsNoWarning) {
  scratch.write("a.c", library("entry"));
  tune("a.c", 1);
  const auto posingAs = [&](const char* version, const char* macro) {
    const ProgramResult built = run({"gcc", "-O2", "-Wall", "-Wextra", "-Wno-unknown-pragmas",
                                     "-Werror", "-U__GNUC__", version, macro, "-S", "a.c"});
    EXPECT_TRUE(built.status.succeeded()) << built.errors;
    return built.errors;
  };
  const auto saysSo = HasSubstr("tunectl: the original loops will run");
  EXPECT_EQ(posingAs("-D__GNUC__=12", "-DNDEBUG"), "");
  EXPECT_THAT(posingAs("-D__GNUC__=8", "-DNDEBUG"), saysSo);
  for (const char* maker : {"-D__INTEL_COMPILER=2021", "-D__NVCOMPILER", "-D__PGI"})
    EXPECT_THAT(posingAs("-D__GNUC__=12", maker), saysSo) << maker;
  EXPECT_THAT(run({TUNECTL_C_COMPILER, "-O1", "-Werror", "-D__INTEL_LLVM_COMPILER",
                   "-fno-math-errno", "-fsyntax-only", "a.c"})
                  .errors,
              HasSubstr("without -fp-model=precise"));
}

TEST_F(DropIn, KeepsEveryByteOfTheUsersFile) {
  const std::string saved = "\xEF\xBB\xBF/* M\xFCller */" +
                            std::regex_replace(library("entry"), std::regex("\n"), "\r\n");
  const std::string file = "caf\xE9 *?\?.c";
  scratch.write(file, saved);
  for (const int seed : {1, 2}) tune(file, seed);
  const std::string tuned = readFile(scratch.path(file));
  EXPECT_THAT(tuned, HasSubstr("recipe: "));
  EXPECT_THAT(std::regex_replace(tuned, std::regex("\r\n"), ""), Not(HasSubstr("\n")));
  EXPECT_EQ(run({TUNECTL_C_COMPILER, "-std=c99", "-Wall", "-Wextra", "-fsyntax-only", file}).errors,
            "");
  run({kTunectl, "untune", file, "-o", "restored.c"});
  EXPECT_EQ(readFile(scratch.path("restored.c")), saved);
}

}  // namespace
}  // namespace tunectl
