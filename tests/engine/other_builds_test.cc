// A file is tuned once, and then built with other flags or edited headers.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <regex>

#include "base/process.h"
#include "tests/support/scratch.h"

namespace tunectl {
namespace {

using testing::HasSubstr;
using testing::StartsWith;
using Words = std::vector<std::string>;

/// `kernel` is its function, around loops that `NEST` heads; `a` and `b` have n * n elements.
struct Program {
  std::string above;
  std::string body;
  std::string header;
};

const char* const kTunectl = TUNECTL_BIN_DIR "/tunectl";

const char* const kMain = R"(#include <stdio.h>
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
    scratch_.write("main.c", kMain);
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

struct Change {
  std::string name;
  Program program;
  std::string reason;  ///< Why the original loops run; empty where the tuned ones follow.
  Words flags = {"-DOTHER"};
  std::string editedHeader;
};
void PrintTo(const Change& change, std::ostream* out) { *out << change.name; }

class OtherBuild : public testing::TestWithParam<Change> {};

TEST_P(OtherBuild, ComputesItsOwnProgram) {
  const Change& change = GetParam();
  Builds builds(change.program);
  ASSERT_TRUE(builds.tuning.status.succeeded()) << builds.tuning.errors;
  EXPECT_THAT(builds.traceUnder(TUNECTL_C_COMPILER, {}), StartsWith("tunectl: tuned\n"));
  if (!change.editedHeader.empty()) builds.editHeader(change.editedHeader);
  EXPECT_THAT(builds.traceUnder("gcc", change.flags),
              HasSubstr(change.reason.empty() ? "tunectl: tuned\n" : change.reason));
}

std::string either(const std::string& other, const std::string& present = "") {
  return fmt::format("\n#ifdef OTHER\n{}\n#else\n{}\n#endif\n", other, present);
}

const std::string kOther = "#ifdef OTHER has changed";
const std::string kScale = "NEST a@ *= GAIN; return b[0];";
const std::string kSum = "double s = 0; NEST { a@ += b@; s += b@; }\n";

INSTANTIATE_TEST_SUITE_P(
    Macros, OtherBuild,
    testing::ValuesIn(std::vector<Change>{
        {"LibraryFunction", {"", "NEST a@ = sqrt(b@); return 0;"}, "is a macro", {"-Dsqrt=cbrt"}},
        {"FunctionInAHelper",
         {either("#define exp(x) (1 + (x))") + "static double f(double x) { return exp(x); }" +
              "\n#undef exp\n",
          "NEST a@ = f(b@); return 0;"},
         kOther},
        {"Variable",
         {"#ifndef gain\nstatic double gain = 2;\n#endif", "NEST a@ *= gain; return b[0];"},
         "is a macro",
         {"-Dgain=2.5"}},
        {"ConstantFollows", {either("#define GAIN 0.5", "#define GAIN 3.0"), kScale}, ""},
        {"ConstantBecomesAnElement",
         {either("#define GAIN b[i]", "#define GAIN 3.0"), kScale},
         kOther},
        {"ConstantBecomesAnIterator",
         {"#ifndef GAIN\n#define GAIN 3\n#endif",
          "int i = 0; for (i = 0; i < n; i++) a[i] *= GAIN; return b[0];"},
         "GAIN is not a constant",
         {"-DGAIN=i"}},
        {"StandInForTheSystems",
         {"#ifndef M_PI\n#define M_PI 3.14\n#endif", "NEST a@ *= M_PI; return b[0];"},
         "the macro M_PI has changed",
         {"-std=c99"}},
        {"EmptyBecomesAPragma",
         {either("#define SPREAD _Pragma(\"omp parallel for reduction(+:s) num_threads(1)\")",
                 "#define SPREAD"),
          "double s = 1e17; SPREAD NEST { s += b@; a@ = 1; } return s;"},
         "the macro SPREAD has changed",
         {"-DOTHER", "-fopenmp"}},
        {"ReadsALocalAfterwards",
         {"#ifndef REPORT\n#define REPORT ((void)0)\n#endif", kSum + "REPORT; return 0;"},
         "the macro REPORT has changed",
         {"-DREPORT=a[0] = s"}},
        {"ReadsSomethingElseAfterwards",
         {either("#define REPORT (a[0] = 1)", "#define REPORT ((void)0)"),
          kSum + "REPORT; return 0;"},
         ""},
        {"DropsALocalInsideAnother",
         {either("#define LOG(x) (a[0] = x)", "#define LOG(x)") + "#define REPORT LOG(s)",
          kSum + "REPORT; return 0;"},
         ""},
        {"NamesALocalInSkippedCode",
         {"#define REPORT (a[0] = s)", kSum + either("REPORT;") + "return 0;"},
         ""},
        {"ChangesABoundBefore",
         {either("#define SHRINK (m -= 2)", "#define SHRINK ((void)0)"),
          "int m = n - 1; SHRINK; for (int i = 0; i < m; i++) a[i] = b[i]; return 0;"},
         "the macro SHRINK has changed"},
    }),
    nameOf<Change>);

INSTANTIATE_TEST_SUITE_P(
    Declarations, OtherBuild,
    testing::ValuesIn(std::vector<Change>{
        {"ShadowedEnumerator",
         {"enum { GAIN = 2 };", either("const double GAIN = 2.5;") + kScale},
         kOther},
        {"ShadowedGlobalOfAHelper",
         {"static double gain = 2; static double f(double x) { return gain * x; }",
          either("double low = 1, gain = 3; a[0] = low * gain;") + "NEST a@ = f(b@); return 0;"},
         kOther},
        {"MentionIsNoShadow",
         {"static double GAIN = 2;",
          either("a[0] = GAIN; double twice = 2 * GAIN; a[1] = twice;") + kScale},
         ""},
        {"OwnLibraryFunction",
         {either("double cbrt(double x) { return x + 1; }"), "NEST a@ = cbrt(b@); return 0;"},
         kOther},
        {"LoopAround",
         {"", "int k = 0;" + either("for (int t = 0; t < 2; t++)") +
                  "for (int i = 0; i < n; i++) a[k++] += b[i]; return 0;"},
         kOther},
        {"BranchAroundTheFirstNest",
         {"", either("if (n > 20)") + "NEST a@ += b@; NEST a@ *= 2; return 0;"},
         kOther},
        {"LocalBecomesStatic",
         {"", either("static") + "int k = 0; NEST a@ = b@ * k++; return 0;"},
         kOther},
        {"GlobalBecomesUnsigned",
         {either("#define SIGN unsigned", "#define SIGN") + "SIGN int g = -3;",
          "NEST a@ = (g + i) / 2; return b[0];"},
         "g is not of type int"},
        {"StructBecomesPacked",
         {either("#pragma pack(1)") + "static struct { char c; double x[9]; } g;",
          "NEST a@ = g.x[j] += b@; return 0;"},
         "g.x is packed"},
        {"FieldBecomesABitField",
         {either("#define WIDTH : 3", "#define WIDTH") + "static struct { unsigned x WIDTH; } g;",
          "NEST a@ = b@ * g.x++; return 0;"},
         kOther},
        {"FieldOfALocalStruct",
         {"struct pair {" + either("float x, y;", "double x, y;") + "};",
          "NEST { struct pair p; p.x = b@ / 3; p.y = 1; a@ = p.x + p.y; } return 0;"},
         "is not of type double"},
        {"FieldBecomesVolatile",
         {"static const struct {" + either("volatile double x;", "double x;") + "} g = {2};",
          "NEST a@ = g.x * b@; return 0;"},
         "g.x is not of type double"},
        {"StructBecomesAUnion",
         {either("static union", "static struct") + "{ double x[9], y[9]; } g;",
          "for (int i = 1; i < n; i++) { g.x[i] = b[i]; a[i] = g.y[i - 1]; } return 0;"},
         "the field x does not come before y"},
        {"ArrayBecomesAPointer",
         {"static double u[99];" + either("static double *v = u + 1;", "static double v[99];"),
          "for (int i = 0; i < n; i++) a[i] = v[i] = u[i] + b[i]; return 0;"},
         "v is not an array"},
        {"LessAligned",
         {either("typedef double real __attribute__((aligned(1)));", "typedef double real;"),
          "real *p = a; NEST p@ += b@; return 0;"},
         "p[0] is not of type double"},
        {"ByteOrder",
         {either("#define ORDER __attribute__((scalar_storage_order(\"big-endian\")))",
                 "#define ORDER") +
              "static struct ORDER { int x, y; } g[9];",
          "for (int i = 0; i < n; i++) a[i] = g[i].x += 3; return g[1].x + b[0];"},
         kOther},
        {"SkippedPragma",
         {either("#pragma GCC optimize(\"wrapv\")"), "NEST a@ += b@; return 0;"},
         kOther},
        {"SignOfChar",
         {"", "NEST a@ = (char)(i + 200) == '\\xc9'; return b[0];"},
         "char is unsigned",
         {"-funsigned-char"}},
        {"PrecisionOfConstants",
         {"", "NEST a@ = b@ * 0.1; return 0;"},
         "constants have single precision",
         {"-fsingle-precision-constant"}},
        {"CleanupReadsALocal",
         {"static double *out; static void report(double *s) { *out = *s; }",
          "out = a; double s __attribute__((cleanup(report))) = 0; NEST s += b@; return 0;"},
         ""},
    }),
    nameOf<Change>);

INSTANTIATE_TEST_SUITE_P(
    Headers, OtherBuild,
    testing::ValuesIn(std::vector<Change>{
        {"Enumerator", {"", kScale, "enum { GAIN = 2 };"}, "", {}, "enum { GAIN = 5 };"},
        {"EnumeratorBecomesADouble",
         {"", kScale, "enum { GAIN = 2 };"},
         "GAIN is not a constant int",
         {},
         "static const double GAIN = 2.5;"},
        {"EnumeratorInACast",
         {"", "for (int i = 0; i < n; i++) ((double (*)[W])a)[i][1] = b[i]; return 0;",
          "enum { W = 2 };"},
         "W is not 2",
         {},
         "enum { W = 3 };"},
        {"Macro",
         {"", "NEST a@ = F(b@); return 0;", "#define F(x) (x + 1)"},
         "the macro F has changed",
         {},
         "#define F(x) (x - 1)"},
        {"Table",
         {"", "NEST a@ = b[i + step[1]]; return 0;", "static const int step[] = {0, 1};"},
         "the table step has changed",
         {},
         "static const int step[] = {0, 2};"},
        {"OrderOfFields",
         {"", "NEST { pair p = {b@, 1}; a@ = p.x - p.y; } return 0;",
          "typedef struct { double x, y; } pair;"},
         "the field x does not come before y",
         {},
         "typedef struct { double y, x; } pair;"},
    }),
    nameOf<Change>);

TEST(SignedOverflow, WrapsInABuildThatSaysSo) {
  Builds hash({"", "NEST if (i * 716777619 + j < 0) a@ = b@; return 0;"});
  EXPECT_EQ(hash.traceUnder("gcc", {"-fwrapv"}), "tunectl: tuned\n");
  Builds sum({"", "NEST if (i + 2147483643 + j > 0) a@ = b@; return 0;"});
  EXPECT_THAT(sum.traceUnder("gcc", {"-fwrapv"}), HasSubstr("wraps around"));
}

TEST(DefaultNone, NeedsNoClauseForTheGlobalsOfHelpers) {
  Builds builds({R"(static double gain = 2, table[9] = {1, 2}, *row = table;
    static struct { int calls; } state;
    static double f(int j) { state.calls++; return gain * table[j] + row[8 - j]; })",
                 R"(#pragma omp parallel default(none) shared(n, a, b)
    #pragma omp single
    { NEST a@ = b@ + f(j); }
    return state.calls;)"});
  for (const char* compiler : {"gcc", TUNECTL_C_COMPILER}) {
    EXPECT_EQ(builds.traceUnder(compiler, {"-fopenmp"}), "tunectl: tuned\n");
  }
}

TEST(HeaderHelper, FallsBackOnceItsTypeIsEdited) {
  Builds builds({"", "NEST a@ = f(b@ / 3); return 0;",
                 "__attribute__((const)) static inline double f(double x) { return x + 1; }"});
  EXPECT_EQ(builds.traceUnder("gcc", {}), "tunectl: tuned\n");
  builds.editHeader("static inline double f(float x) { return x + 1; }");
  EXPECT_EQ(builds.traceUnder("gcc", {}), "tunectl: original: f has another type\n");
}

TEST(HeaderHelper, StopsTheBuildOnceItsValuesAreEdited) {
  const std::string header = R"(#include <assert.h>
    #ifndef SLOPE
    #define SLOPE 0.1
    #endif
    static inline int at(int n, int i, int j) { return i * n + j; }
    static inline double weight(double x) {
      double y = SLOPE * x;
      if (x > 2) y += exp(-x);
      return y;
    })";
  Builds builds({"", "NEST a[at(n, i, j)] = weight(b@); return 0;", header});
  const auto edit = [&](const char* from, const char* to) {
    builds.editHeader(std::regex_replace(header, std::regex(from), to));
  };
  for (const char* compiler : {"gcc", TUNECTL_C_COMPILER}) {
    // Neither a macro that the tuned loops follow nor an assertion that the samples fail is a
    // cause.
    edit("return i", "assert(i < n); return i");
    EXPECT_EQ(builds.traceUnder(compiler, {"-DSLOPE=0.7"}), "tunectl: tuned\n");
    edit("x > 2", "x > 0");
    EXPECT_THAT(builds.compileTuned(compiler).errors, HasSubstr("weight has been edited"));
    edit("i \\* n \\+ j", "j * n + i");
    EXPECT_THAT(builds.compileTuned(compiler).errors, HasSubstr("at has been edited"));
  }
}

struct Refused {
  std::string name;
  Program program;
  std::string cause;
  /// A program like it that is tuned.
  Program twin;
};
void PrintTo(const Refused& refused, std::ostream* out) { *out << refused.name; }

class Refusal : public testing::TestWithParam<Refused> {};

TEST_P(Refusal, NamesItsCauseAndSparesItsTwin) {
  const Builds refused(GetParam().program);
  EXPECT_FALSE(refused.tuning.status.succeeded());
  EXPECT_THAT(refused.tuning.errors, testing::ContainsRegex("a\\.c:[0-9]+"));
  EXPECT_THAT(refused.tuning.errors, HasSubstr(GetParam().cause));
  Builds twin(GetParam().twin);
  ASSERT_TRUE(twin.tuning.status.succeeded()) << twin.tuning.errors;
  EXPECT_THAT(twin.traceUnder("gcc", {"-fopenmp"}), StartsWith("tunectl: tuned\n"));
}

const std::string kRow = "for (int i = 0; i < n; i++) ";
const std::string kAdd = kRow + "a[i] += b[i]; return 0;";
const std::string kCall = kRow + "a[i] = f(b[i]); return 0;";
const std::string kHelper = " static double f(double x) { return x + 1; }";
const std::string kRecord = "{ int x, y; } g[9];\n";
const std::string kFields = kRow + "a[i] = g[i].x += 3; return b[0];";

INSTANTIATE_TEST_SUITE_P(
    Attributes, Refusal,
    testing::ValuesIn(std::vector<Refused>{
        {"Optimize",
         {"#define EXACT __attribute__((__optimize__(\"no-fast-math\")))\nEXACT", kAdd},
         "the attribute 'optimize' of 'kernel'",
         {"__attribute__((optimize(\"O3\", \"unroll-loops\")))", kAdd}},
        {"OptimizeOnAPrototype",
         {"static double f(double) __attribute__((optimize(\"O0\")));" + kHelper, kCall},
         "the attribute 'optimize' of 'f'",
         {"double g(double) __attribute__((optimize(\"O0\")));" + kHelper, kCall}},
        {"Target",
         {"__attribute__((target(\"fma\")))", kAdd},
         "the attribute 'target'",
         {"__attribute__((target(\"sse2\")))", kAdd}},
        {"PragmaOptimize",
         {"#pragma GCC optimize(\"wrapv\")", kAdd},
         "'#pragma GCC optimize(\"wrapv\")'",
         {"#pragma GCC push_options\n#pragma GCC optimize(\"wrapv\")\n#pragma GCC pop_options",
          kAdd}},
        {"Contraction",
         {"", "#pragma STDC FP_CONTRACT OFF\n" + kAdd},
         "'#pragma STDC FP_CONTRACT OFF'",
         {"double g(double x) {\n#pragma STDC FP_CONTRACT OFF\nreturn x + 1; }", kAdd}},
        {"Alignment",
         {"typedef double real __attribute__((aligned(1)));",
          "real *p = a;" + kRow + "p[i] += b[i]; return 0;"},
         "'real' is less aligned than 'double'",
         {"typedef double real;", "real *p = a;" + kRow + "p[i] += b[i]; return 0;"}},
        {"Aliasing",
         {"typedef long __attribute__((may_alias)) bits;",
          "bits *p = (bits *)a;" + kRow + "p[i] ^= 1; return b[0];"},
         "the attribute 'may_alias' of 'bits'",
         {"typedef long __attribute__((may_alias)) bits;", kAdd}},
        {"ByteOrder",
         {"#pragma scalar_storage_order big-endian\nstatic struct" + kRecord, kFields},
         "'#pragma scalar_storage_order big-endian'",
         {"struct __attribute__((scalar_storage_order(\"big-endian\"))) other { int x; };\nstatic "
          "struct" +
              kRecord,
          kFields}},
    }),
    nameOf<Refused>);

std::string parallel(const std::string& clauses) {
  return "\n#pragma omp parallel for " + clauses + "\n" + kRow;
}

const std::string kGlobal = "double g = 2; static double f(double x) { return g * x; }";
const std::string kDraw =
    "static double draw(unsigned *s) { return *s = *s * 5 + 1; }\n"
    "static double mix(double u, double v) { return u - 2 * v; }";

INSTANTIATE_TEST_SUITE_P(
    Order, Refusal,
    testing::ValuesIn(std::vector<Refused>{
        {"Arguments",
         {kDraw, "unsigned s = 1;" + kRow + "a[i] = mix(draw(&s), draw(&s)); return b[0];"},
         "one of these arguments changes 's'",
         {kDraw,
          "unsigned s = 1, t = 2;" + kRow + "a[i] = mix(draw(&s), draw(&t)) + b[i]; return 0;"}},
        {"OperandsThroughAnAlias",
         {kDraw,
          "unsigned s = 1;" + kRow + "{ unsigned *p = &s; a[i] = s + draw(p); } return b[0];"},
         "one of these operands changes 's'",
         {kDraw, "unsigned s = 1;" + kRow +
                     "{ unsigned *p = &s; a[i] = draw(p); a[i] += s; } return b[0];"}},
        {"SubscriptAndValue",
         {"static int k; static double next(void) { return k++; }",
          kRow + "a[k] = next(); return b[0];"},
         "changes 'k'",
         {"static int k; static double next(void) { return k++; }",
          kRow + "a[i] = next(); return b[0];"}},
        {"Errno",
         {"#include <errno.h>", "errno = 0;" + kRow + "a[i] = log(a[i] - b[i]); return errno;"},
         "'kernel' uses errno",
         {"#include <errno.h>", "errno = 0;" + kRow + "a[i] = exp(b[i] * 100); return errno;"}},
        {"ErrnoOfAnUnusedValue",
         {"#include <errno.h>\nstatic int failed(void) { return errno; }",
          kRow + "{ double r = sqrt(a[i]); (void)r; a[i] = b[i]; } return failed();"},
         "'kernel' uses errno",
         {"", kRow + "{ double r = sqrt(a[i]); (void)r; a[i] = b[i]; } return 0;"}},
    }),
    nameOf<Refused>);

INSTANTIATE_TEST_SUITE_P(
    OpenMp, Refusal,
    testing::ValuesIn(std::vector<Refused>{
        {"Reduction",
         {"", "double s = 1;" + parallel("reduction(+ : s)") + "s += a[i] * b[i]; return s;"},
         "how the parts of 's' are rounded",
         {"", "double s = 1;" + parallel("reduction(max : s)") +
                  "if (a[i] * b[i] > s) s = a[i] * b[i]; return s;"}},
        {"ReductionThatIsRead",
         {"", "int c = 5;" + parallel("reduction(+ : c)") + "a[i] = b[i] + c++; return c;"},
         "does more with its copy of 'c'",
         {"", "int c = 5;" + parallel("reduction(+ : c)") + "if (a[i] * b[i] > 0) c++; return c;"}},
        {"Firstprivate",
         {kDraw, "unsigned s = 1;" + parallel("firstprivate(s)") + "a[i] = draw(&s); return b[0];"},
         "each thread carries its own 's'",
         {"", "double s = 3;" + parallel("firstprivate(s)") + "a[i] = s * b[i]; return s;"}},
        {"ClauseWithEffects",
         {"", "int calls = 0;" + parallel("if (calls++ > 0)") + "a[i] = b[i]; return calls;"},
         "its clause 'if' has effects",
         {"", parallel("if (n >= 4) num_threads(2)") + "a[i] = b[i]; return 0;"}},
        {"CopyOfAHelpersGlobal",
         {kGlobal, "#pragma omp parallel private(g) num_threads(1)\n{ g = 5;" + kRow +
                       "a[i] = f(b[i]); } return 0;"},
         "a helper uses the 'g'",
         {kGlobal,
          "#pragma omp parallel num_threads(1)\n{ g = 5;" + kRow + "a[i] = f(b[i]); } return 0;"}},
        {"ThreadLocal",
         {"static _Thread_local double g;", "g = 2;" + parallel("") + "a[i] = g * b[i]; return 0;"},
         "each thread has its own 'g'",
         {"static _Thread_local double g;", "g = 2;" + kRow + "a[i] = g * b[i]; return 0;"}},
        {"Threadprivate",
         {"static double g;\n#pragma omp threadprivate(g)",
          "g = 2;" + parallel("") + "a[i] = g * b[i]; return 0;"},
         "each thread has its own 'g'",
         {"static double g;", "g = 2;" + parallel("") + "a[i] = g * b[i]; return 0;"}},
    }),
    nameOf<Refused>);

}  // namespace
}  // namespace tunectl
