// A file is tuned once, and then built with other flags or edited headers.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <regex>

#include "tests/engine/two_builds.h"

namespace tunectl {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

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

}  // namespace
}  // namespace tunectl
