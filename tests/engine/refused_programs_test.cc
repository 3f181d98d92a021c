// Programs whose meaning depends on the build in ways that no guard can test.

#include <gmock/gmock.h>

#include "tests/engine/two_builds.h"

namespace tunectl {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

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
