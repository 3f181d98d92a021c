// Whole programs that fail, hold wild pointers or lean on their compiler: a tuned one does just
// what its original does.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <sstream>

#include "base/process.h"
#include "compiler/codegen/compiler.h"
#include "compiler/frontend/unit.h"
#include "compiler/splice/tuned_file.h"
#include "proto/kernel.pb.h"
#include "tests/support/scratch.h"

namespace tunectl {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Flags = std::vector<std::string>;

const std::string kHeaders =
    "#include <assert.h>\n#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>\n";
const std::string kGrid = "for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) ";
const std::string kSwap = "permute(S0: i, j)";

/// `a` is printed however the program ends. `wild` cannot be read.
constexpr std::string_view kMain = R"(
#include <signal.h>
static double a[40000], b[40000];
static void show(void) {{
  for (int i = 0; i < 40000; i++) printf("%a\n", a[i]);
  fflush(stdout);
}}
static void showOnAbort(int number) {{ (void)number; show(); }}
int main(void) {{
  void *volatile wild = (void *)64;
  __typeof__(kernel) *volatile k = kernel;
  for (int i = 0; i < 40000; i++) a[i] = 1, b[i] = (i * 7919 % 40009 + 1) / 40009.0;
  atexit(show);
  signal(SIGABRT, showOnAbort);
  {}
}})";

struct Program {
  std::string text;
  std::string calls;
  Flags build;
  Flags tunedWith;
  std::string recipe = kSwap;
};

struct Behaviour {
  std::string output;
  std::string ending;  ///< With what it wrote to standard error.
  std::vector<std::string> paths;
};

Behaviour behaviourOf(const std::string& text, const Program& program, const Scratch& scratch) {
  const std::string source =
      scratch.write("a.c", text + fmt::format(fmt::runtime(kMain), program.calls));
  Flags command = {"clang-19", "-O1", "-DTUNECTL_TRACE", "-ffp-contract=off"};
  command.insert(command.end(), program.build.begin(), program.build.end());
  command.insert(command.end(), {source, "-o", scratch.path("a"), "-lm"});
  const ProgramResult built = runProgram({.arguments = command});
  EXPECT_TRUE(built.status.succeeded()) << built.errors;
  const ProgramResult ran = runProgram({.arguments = {scratch.path("a")}});
  Behaviour behaviour{ran.output, ran.status.describe()};
  std::istringstream errors(ran.errors);
  for (std::string line; std::getline(errors, line);) {
    if (line.starts_with("tunectl: ")) {
      behaviour.paths.emplace_back(line == "tunectl: tuned" ? "tuned" : "original");
    } else {
      // An assertion's message starts with its line, which inserted text moves.
      behaviour.ending += line.substr(std::min(line.find("Assertion"), line.rfind(':') + 1));
    }
  }
  return behaviour;
}

/// Of the tuned program, which is expected to be that of the original.
Behaviour tunedBehaviourOf(const Program& program) {
  v1::Source source;
  source.mutable_main()->set_path("a.c");
  source.mutable_main()->set_text(kHeaders + program.text + "\n");
  for (const std::string& flag : program.tunedWith) source.add_flags(flag);
  const std::string& text = source.main().text();
  const Compiler compiler(frontend::Unit(source).kernel("kernel"));
  const Scratch scratch;
  const Behaviour original = behaviourOf(text, program, scratch);
  Behaviour tuned = behaviourOf(
      splice::spliced(text, compiler.binding(), compiler.lower(program.recipe)), program, scratch);
  EXPECT_EQ(tuned.ending, original.ending);
  EXPECT_TRUE(tuned.output == original.output) << "the results differ";
  EXPECT_FALSE(original.output.empty());
  return tuned;
}

std::string kernelWith(const std::string& parameters, const std::string& body) {
  return fmt::format("void kernel(int n, double *a, const double *b{}) {{ {} }}", parameters, body);
}

TEST(Assertions, OnSizesFailAsInTheOriginal) {
  for (const char* condition : {"i < size / 9", "i * n + j < size", "(size_t)i * n + j + 1 <= size",
                                "i * i * j < size * 7", "i * n + j != size"}) {
    const Behaviour ran = tunedBehaviourOf(
        {kernelWith(", int size",
                    kGrid + fmt::format("{{ assert({}); a[i * n + j] += b[j]; }}", condition)),
         "k(9, a, b, 81); k(9, a, b, 44);"});
    EXPECT_THAT(ran.paths, ElementsAre("tuned", "original")) << condition;
    EXPECT_THAT(ran.ending, HasSubstr("Assertion")) << condition;
  }
}

TEST(Assertions, OnDataComeBeforeTheReadsThatTheyProtect) {
  const Behaviour ran = tunedBehaviourOf(
      {R"(static void die(int at) { fprintf(stderr, "bad index %d\n", at); exit(3); })" +
           kernelWith(", const int *at", kGrid + "{ int c = at[j]; if (c >= n) die(j);"
                                                 "assert(b[c] > 0); a[i * n + j] += b[c]; }"),
       "int at[] = {2, 0, 1}; k(3, a, b, at); at[1] = 1 << 30; k(3, a, b, at);"});
  EXPECT_THAT(ran.paths, ElementsAre("tuned", "original"));
  EXPECT_THAT(ran.ending, HasSubstr("bad index 1"));
}

TEST(Assertions, SeeWhatTheLoopsStoreThroughAnotherPointer) {
  const Behaviour ran =
      tunedBehaviourOf({kernelWith("", kGrid + "{ assert(b[j] > 0); a[i * n + j + 1] = -1; }"),
                        "k(5, a + 99, b); k(5, a, a);",
                        {},
                        {},
                        ""});
  EXPECT_THAT(ran.paths, ElementsAre("tuned", "original"));
  EXPECT_THAT(ran.ending, HasSubstr("Assertion"));
}

TEST(Assertions, FollowTheBuild) {
  const std::string text =
      kernelWith(", const int *ok", kGrid + "{ assert(i < 3); assert(ok[i]); a[i * n + j] += 1; }");
  const std::string calls = "k(5, a, b, wild);";
  EXPECT_THAT(tunedBehaviourOf({text, calls, {"-DNDEBUG"}}).paths, ElementsAre("tuned"));
  EXPECT_THAT(tunedBehaviourOf({text, calls, {"-DNDEBUG"}, {"-DNDEBUG"}}).paths,
              ElementsAre("tuned"));
  EXPECT_THAT(tunedBehaviourOf({text, "k(2, a, b, (int[]){1, 0});", {}, {"-DNDEBUG"}}).ending,
              HasSubstr("Assertion"));
}

const std::string kSettings = "struct settings { int length; double gain; double *weights; };";

TEST(WildPointers, AreNotReadForEmptyLoops) {
  const Behaviour ran = tunedBehaviourOf(
      {kSettings + kernelWith(", struct settings *s",
                              "int k = 0; for (int j = 0; j < n; j++) { for (int i = 0; i < j; i++)"
                              "a[i * n + j] *= s->gain + s->weights[k]; k += 2; }"),
       "k(1, a, b, wild); k(9, a, b, &(struct settings){0, 2, b});"});
  EXPECT_THAT(ran.paths, ElementsAre("original", "tuned"));
}

TEST(WildPointers, AreNotReadForBranchesThatAreNotTaken) {
  for (const char* use : {"if (b[j] > limit) a[i * n + j] *= s->gain;",
                          "if (b[j] > limit) a[i * n + j] *= s->weights[i];",
                          "a[i * n + j] += n > limit * 8 ? s->weights[i] : 1;"}) {
    const Behaviour ran =
        tunedBehaviourOf({kSettings + kernelWith(", struct settings *s, int limit", kGrid + use),
                          "k(9, a, b, wild, 2); k(9, a, b, &(struct settings){0, 2, b}, 0);"});
    EXPECT_THAT(ran.paths, ElementsAre("tuned", "tuned")) << use;
  }
}

TEST(WildPointers, AreNotReadPastAFailure) {
  const Behaviour ran = tunedBehaviourOf(
      {kSettings + kernelWith(", struct settings *s, int count",
                              kGrid + "{ assert(count > 0); a[i * n + j] *= s->gain; }"),
       "k(9, a, b, &(struct settings){0, 2, b}, 1); k(9, a, b, wild, 0);"});
  EXPECT_THAT(ran.paths, ElementsAre("tuned", "original"));
}

TEST(RowsOfStructs, AreTunedUnlessTheyOverlap) {
  const Behaviour ran = tunedBehaviourOf(
      {"struct point { double id, v[2]; }; struct row { int length; double *data; };" +
           kernelWith(", struct point **p, struct row *r",
                      kGrid + "p[i][j].v[1] += p[i][j].id * r[i].data[j];"),
       R"(struct point *p[] = {(void *)a, (void *)(a + 9)};
          struct row r[] = {{2, b}, {2, b + 5}};
          k(2, a, b, p, r);
          p[1] = p[0] + 1;
          k(2, a, b, p, r);)"});
  EXPECT_THAT(ran.paths, ElementsAre("tuned", "original"));
}

TEST(Helpers, MayReturnFromTheirLoops) {
  const Behaviour ran = tunedBehaviourOf({R"(
      static int find(int n, const double *b, double x) {
        for (int p = 0; p < n; p++)
          for (int q = 0; q < 2; q++) if (b[p] * 1.1 > x + q) return p - q;
        return -1;
      })" + kernelWith("", kGrid + "a[i * n + j] = find(n, b, a[i * n + j] + b[i] - b[j]);"),
                                          "k(9, a, b);"});
  EXPECT_THAT(ran.paths, ElementsAre("tuned"));
}

TEST(Helpers, MayKeepTheirCountersStatic) {
  const std::string helper = R"(
      static void add(int *n, double *to, const double *from) {
        static int i, calls;
        --to;
        for (i = 1; i <= *n; ++i) { to[i] += *from + COUNT; L10:; }
      })";
  const std::string kernel =
      kernelWith("", "for (int j = 0; j < n; j++) add(&n, a + j * n, b + j);");
  EXPECT_THAT(tunedBehaviourOf({"#define COUNT 0" + helper + kernel, "k(9, a, b);"}).paths,
              ElementsAre("tuned"));
  EXPECT_THROW(tunedBehaviourOf({"#define COUNT calls++" + helper + kernel, "", {}, {}, ""}),
               InputError);
}

TEST(FoldedCalls, KeepTheirConstants) {
  const std::string text = R"(
      #ifndef POWER
      #define POWER 2.0
      #endif
      static const struct { double e[2]; } table = {{1, 2}};
      static double inverse = -1;
      static double raised(double x, double e) { return pow(x, e); }
  )" + kernelWith("", "double local = 2;" + kGrid + R"({
        double x = b[i * n + j];
        int term = (i + j) % 4;
        a[i * n + j] = term == 0 ? raised(x, POWER) : term == 1 ? pow(x, table.e[1]) :
                       term == 2 ? pow(x, inverse) : pow(x, local);
      })");
  EXPECT_THAT(tunedBehaviourOf({text, "k(200, a, b);", {"-O2"}}).paths, ElementsAre("tuned"));
  EXPECT_THAT(tunedBehaviourOf({text, "k(200, a, b);", {"-O2", "-DPOWER=-1.0"}}).paths,
              ElementsAre("original"));
}

}  // namespace
}  // namespace tunectl
