// The forms of C that docs/input.md lists: each is rewritten, and agrees with its original.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "compiler/frontend/source/input_limits.h"
#include "tests/compiler/outcome.h"

namespace tunectl::outcome {
namespace {

using testing::HasSubstr;
using Layout = random::Nest::Layout;

random::Nest nest(const std::string& body) {
  return random::nestOf({{"a", "double", 2},
                         {"b", "double", 2},
                         {"flat", "double", 2, Layout::Flat},
                         {"rows", "double", 2, Layout::RowPointers},
                         {"x", "double", 1},
                         {"y", "double", 1},
                         {"bytes", "unsigned char", 1},
                         {"words", "unsigned", 1}},
                        body + '\n');
}

const std::string kGrid = "for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) ";
const std::string kLine = "for (int i = 0; i < n; i++) ";
const std::string kAcross = "permute(S0: j, i); vector(S0.i, 4)";
const std::string kAlong = "vector(S0.i, 4)";

struct Form {
  std::string name;
  std::string body;
  std::string recipe;
};

void PrintTo(const Form& form, std::ostream* out) { *out << form.name; }

class Forms : public testing::TestWithParam<Form> {};

TEST_P(Forms, AgreeWithTheOriginal) {
  random::Nest form = nest(GetParam().body);
  form.isTraceable = false;
  EXPECT_EQ(faultsOf(form, {GetParam().recipe}), "");
}

INSTANTIATE_TEST_SUITE_P(
    Input, Forms,
    testing::Values(
        Form{"FlatSubscripts", kGrid + "flat[i * wide + j] += x[j];", kAcross},
        Form{"RowPointers", kGrid + "rows[i][j] *= a[j][i];", kAcross},
        Form{"DerivedPointers",
             kLine + "{ double *p = flat + i * wide; for (int j = 0; j < m; j++) *p++ += x[j]; }",
             kAcross},
        Form{"Copies", kLine + "__builtin_memcpy(a[i], b[i + 1], (unsigned)m * sizeof(double));",
             "reverse(S0.i)"},
        Form{"PeriodicBoundaries", kLine + "y[i] = x[(i + 1) % n] - x[i == 0 ? n - 1 : i - 1];",
             "peel(S0); " + kAlong},
        Form{"Histograms", kLine + "y[bytes[i] & 7] += x[i];", "jam(S0.i, 2)"},
        Form{"Promotions", kLine + "bytes[i] = (unsigned char)((bytes[i] * 3 - 200) / 7);", kAlong},
        Form{"WrapAround", kLine + "words[i] = words[i] * 2654435761u - 7u;", kAlong},
        Form{"Libm", kLine + "y[i] = __builtin_exp(x[i]) + __builtin_sqrt(x[i] * x[i]);", kAlong},
        Form{"DecreasingStrides",
             "for (int i = n < m ? n : m; i > 0; i -= 3) y[i] = y[i + 3] + x[i];", "jam(S0.i, 2)"},
        Form{"BranchesOnData", kLine + "{ if (x[i] < 0) continue; y[i] += x[i]; }", kAlong},
        Form{"LocalArraysUnderBranches",
             kLine + "if (x[i] > 0) { double w[3] = {x[i], y[i], 1};"
                     "for (int k = 0; k < 3; k++) a[i][k] += w[k]; }",
             kAlong},
        Form{"StructsThatDataChoose",
             kLine +
                 "{ struct pair { double v[2]; int k; } p = {{x[i], 1}, 2}, q = {{3, y[i]}, i};"
                 "struct pair r = x[i] > 0 ? p : y[i] > 0 ? q : (struct pair){{4, 5}, bytes[i]};"
                 "y[i] = r.v[0] - r.v[1] + r.k; }",
             kAlong},
        Form{"SubscriptsFromWhatIsThenOverwritten",
             kLine + "{ int p = (int)(words[i] % (unsigned)n); words[i] += 3 + (x[p] > 0); }",
             kAlong},
        Form{"AllCellsInOneLoop",
             "int at; for (at = 0; at < n * m; at++) { int i = at / m, j = at % m;"
             "if (j > 0 && i < n - 1) flat[at] += a[i][j - 1]; } results[0] = at;",
             "permute(S0: at, at_row); vector(S0.at_row, 4)"},
        Form{"AllCellsOfAVolumeInOneLoop",
             "for (long at = 0; at < steps * n * m; at++)"
             "a[at / m % n][at % m] += x[at / (n * m)] - y[at % (m * n) / m];",
             "permute(S0: at_row, at_row_row); vector(S0.at, 4)"},
        Form{"WindowsWithHoles",
             "for (int i = 1; i < n; i++) for (int d = -1; d < 2; d++) if (d) y[i] += x[i + d];",
             kAlong},
        Form{"Switches",
             kLine + "switch (bytes[i] & 3) { case 0: y[i] = 1; break; case 1: y[i] = x[i]; }",
             kAlong},
        Form{"TimeParity",
             "for (int t = 0; t < steps; t++) " + kLine +
                 "a[(t + 1) % 2][i + 1] = a[t % 2][i] - a[t % 2][i + 2];",
             "skew(S0.i, t); tile(S0: t=2, i=4)"},
        Form{"PointerSwaps",
             "double *p = x, *q = y; for (int t = 0; t < steps; t++) {" + kLine +
                 "q[i + 1] = p[i] - p[i + 2]; double *s = p; p = q; q = s; } results[0] = p[1];",
             ""},
        Form{"ValuesReadAfterwards",
             "int i; double last = 0; for (i = 0; i < n; i += 2) y[i] = last = x[i];"
             "results[0] = i; results[1] = last;",
             "tile(S0: i=3)"},
        Form{"LabelsAndForwardGotos",
             kGrid + "{ double t = x[j]; if (t < -.5) goto next; if (t > 0) goto add; t *= 2;"
                     "add: a[i][j] += t; next:; }",
             kAcross},
        Form{"SearchesInWrittenData",
             kGrid + "{ int p; for (p = 0; p < n; p++) if (x[p] > a[i][j]) goto found; p = -1;"
                     "found: a[i][j] = p; }",
             "permute(S0: j, i)"},
        Form{"SearchesAlongARow",
             kLine + "{ int p = m; while (p > 0 && rows[i][p] < y[i]) p--; y[i] = rows[i][p]; }",
             "reverse(S0.i)"},
        Form{"SearchesThatStore",
             kLine +
                 "{ int p; for (p = 0; p < m; p++) if (flat[i * wide + p] < 0) break;"
                 "if (p != m) flat[i * wide + p] = x[i]; if (p > 0) flat[i * wide + p - 1]++; }",
             "reverse(S0.i)"},
        Form{"ConstantTables",
             kLine + "{ static const struct { char c; float w; } t[2][3] = {{{1, .5f}}, {{3, 8}}};"
                     "static char hex[] = \"0123456789abcdef\"; unsigned v = words[i];"
                     "words[i] = (unsigned)(hex[v & 15] + t[v & 1][v % 3].w * t[1][v % 3].c); }",
             "reverse(S0.i)"},
        Form{"LocalWindows",
             "double w[3];" + kLine +
                 "{ for (int k = 0; k < 3; k++) w[k] = x[i + k];"
                 "w[words[i] % 3] = 0; y[i] = w[bytes[i] % 3]; }",
             "reverse(S0.i)"},
        Form{"LocalRowsReadAsOne",
             kLine + "{ double w[2][2] = {{x[i], 1}, {2, y[i]}}, *all = &w[0][0];"
                     "y[i] = all[bytes[i] & 3]; }",
             "reverse(S0.i)"},
        Form{"TablesIndexedByWrittenData",
             "static const unsigned next[4] = {3, 0, 1, 2};" + kLine +
                 "switch (words[i] & 7) { case 1 ... 3: words[i] = next[words[i] & 3]; }",
             "reverse(S0.i)"},
        Form{"BitsByMemcpy",
             kLine + "{ float f = (float)x[i]; unsigned short h[2]; __builtin_memcpy(h, &f, 4);"
                     "unsigned u; __builtin_memcpy(&u, bytes + i, 4); words[i] = u + h[1]; }",
             kAlong},
        Form{"BitsByUnion",
             kLine + "{ union { long l; double d; } v = {.d = x[i]}; v.l &= -256; y[i] = v.d; }",
             kAlong},
        Form{"RegisterVariables",
             "register int i; register double sum = 1;"
             "for (i = 0; i < n; i++) y[i] = sum += x[i]; results[0] = sum; results[1] = i;",
             "jam(S0.i, 2)"},
        Form{"ChoicesAmongRowsOfAFlatArray",
             kGrid + "{ int k = i * wide + j, up = i == 0 ? k + (n - 1) * wide : k - wide;"
                     "a[i][j] = flat[up] - flat[j == m - 1 ? k : k + 1]; }",
             "peel(S0); " + kAcross},
        Form{"ChoicesAmongRowsInUnsignedSubscripts",
             "for (unsigned long i = 0; i < (unsigned)n; i++) for (unsigned long j = 0; j < "
             "(unsigned)m; j++) {"
             "unsigned long k = i * wide + j, up = i == 0 ? k : k - wide, left = j > 0 ? k - 1 : k;"
             "a[i][j] = flat[up] - flat[left]; flat[k] += 1; }",
             "peel(S0); tile(S0: i=2, j=4)"},
        Form{"TablesOfOffsets",
             "int step[] = {1, wide, wide + 1};" + kGrid +
                 "for (int k = 0; k < 3; k++) flat[i * wide + j] += flat[i * wide + j + step[k]];",
             "tile(S0: i=2, j=4)"},
        Form{"SubscriptsFromAnOuterLoop",
             kLine + "{ int from = (int)(words[i] % 5), to = from + 1;"
                     "for (int j = 0; j < m; j++) a[i][j] = x[from + j] - x[to]; }",
             "vector(S2.j, 4)"},
        Form{"PlacesOfMinima",
             kLine + "{ int best = 0; double least = 9;"
                     "for (int j = 0; j < m; j++) if (a[i][j] < least) least = a[i][j], best = j;"
                     "words[best]++; y[best] += least; }",
             "jam(S2.j, 2)"},
        Form{"SubscriptsThatAnEarlierNestWrites",
             kLine + "words[i] %= 7;" + kLine + "y[words[i]] += x[i];",
             kAlong + "; vector(S1.i, 4)"},
        Form{"Assumptions",
             kLine + "{ double *p = __builtin_assume_aligned(y, 8);"
                     "if ((long)p % 8) __builtin_unreachable(); p[i] += x[i]; }",
             kAlong},
        Form{"IrregularOuterLoops",
             "for (int left = 9; left > 0; left /= 2) " + kGrid + "a[i][j] -= b[j][i];", kAcross}),
    [](const auto& form) { return form.param.name; });

std::string refusalOfBody(const std::string& body) { return refusalOf(nest(body), ""); }

TEST(Refusals, NameTheirCause) {
  EXPECT_THAT(refusalOfBody("void note(int);" + kLine + "{ y[i] = 0; note(i); }"),
              HasSubstr("'note' is not defined in this file"));
  EXPECT_THAT(refusalOfBody("volatile double *v = y;" + kLine + "v[i] = 0;"),
              HasSubstr("volatile"));
  EXPECT_THAT(refusalOfBody(kLine + "{ if (x[i] < 0) return; y[i] = 0; }"),
              HasSubstr("it can end early"));
  EXPECT_THAT(refusalOfBody(kLine + "{ again: y[i] /= 2; if (y[i] > 1) goto again; }"),
              HasSubstr("this goto leads backwards"));
  EXPECT_THAT(refusalOfBody(kLine + "{ y[i + 1] += y[i]; if (y[i] > 9) __builtin_abort(); }"),
              HasSubstr("depends on 'y', which the loops change"));
}

TEST(Refusals, NameTheLimitOnStatements) {
  std::string body;
  for (int i = 0; i <= frontend::kMaxRegionStatements; ++i) body += "y[i] += x[i];\n";
  EXPECT_THAT(refusalOfBody(kLine + "{" + body + "}"), HasSubstr("limit of 400"));
}

}  // namespace
}  // namespace tunectl::outcome
