#pragma once

// A program and its tuned file, each built and run under the same command.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <regex>

#include "base/process.h"
#include "tests/support/scratch.h"

namespace tunectl {

using Words = std::vector<std::string>;

/// `kernel` is its function, around loops that `NEST` heads; `a` and `b` have n * n elements.
struct Program {
  std::string above;
  std::string body;
  std::string header;
};

inline constexpr const char* kTunectl = TUNECTL_BIN_DIR "/tunectl";

inline constexpr const char* kPrintingMain = R"(#include <stdio.h>
double kernel(int n, double *a, const double *b);
int main(void) {
  double a[81], b[81];
  for (int k = 0; k < 81; k++) a[k] = k % 7 - 2.5, b[k] = k * 3.25 + 1;
  printf("%a", kernel(9, a, b));
  for (int k = 0; k < 81; k++) printf(" %a", a[k]);
}
)";

class Builds {
 public:
  explicit Builds(const Program& program) {
    const std::string body =
        std::regex_replace(program.body, std::regex("NEST"),
                           "for (int i = 0; i < n; i++) for (int j = 0; j < n; j++)");
    scratch_.write("main.c", kPrintingMain);
    scratch_.write("own.h", program.header);
    scratch_.write(
        "a.c",
        fmt::format("#include <math.h>\n#include \"own.h\"\n{}\ndouble kernel(int "
                    "n, double *a, const double *b) {{\n{}\n}}\n",
                    program.above, std::regex_replace(body, std::regex("@"), "[i * n + j]")));
    tuning =
        run({kTunectl, "apply", "a.c", "--function", "kernel", "--recipe", "", "-o", "tuned.c"});
  }

  void editHeader(const std::string& text) { scratch_.write("own.h", text); }

  /// What the tuned file traces. It must print what the original prints, and warn of no more.
  std::string traceUnder(const std::string& compiler, const Words& flags) {
    const auto build = [&](const char* file) {
      Words command = {compiler,          "-O1",         "-ffp-contract=off",
                       "-DTUNECTL_TRACE", "-Wall",       "-Wextra",
                       "-Wpedantic",      "-Wundef",     "-Wconversion",
                       "-Wshadow",        "-Wcast-qual", file,
                       "main.c",          "-lm",         "-o",
                       "program"};
      command.insert(command.end(), flags.begin(), flags.end());
      const ProgramResult built = run(command);
      EXPECT_TRUE(built.status.succeeded()) << built.errors;
      return std::pair(built.errors, run({scratch_.path("program")}));
    };
    const auto count = [](const std::string& errors) {
      const std::regex warning("warning: ");
      return std::distance(std::sregex_iterator(errors.begin(), errors.end(), warning), {});
    };
    const auto [expectedWarnings, expected] = build("a.c");
    const auto [warnings, result] = build("tuned.c");
    EXPECT_LE(count(warnings), count(expectedWarnings)) << warnings;
    EXPECT_EQ(result.output, expected.output);
    return result.errors;
  }

  ProgramResult compileTuned(const std::string& compiler) const {
    return run({compiler, "-O2", "-c", "tuned.c"});
  }

  ProgramResult tuning;

 private:
  ProgramResult run(const Words& command) const {
    return runProgram(
        {.arguments = command,
         .environment = {{"TUNECTL_HOME", scratch_.path("home")}, {"OMP_NUM_THREADS", "2"}},
         .directory = scratch_.path()});
  }

  Scratch scratch_;
};

template <typename Case>
std::string nameOf(const testing::TestParamInfo<Case>& info) {
  return info.param.name;
}

}  // namespace tunectl
