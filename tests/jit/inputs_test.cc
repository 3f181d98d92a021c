#include <gmock/gmock.h>

#include "tests/jit/runner_client.h"

namespace tunectl::jit {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// A way to pass data. Each kernel has loops `i < n` and `j < m`, and fails by calling `wrong` if
/// the harness has not given it what it should.
struct Form {
  const char* name;
  const char* text;
  const char* init = "";
  const char* layout = "1";  ///< What must hold of the addresses that candidates get.
};

void PrintTo(const Form& form, std::ostream* out) { *out << form.name; }

const std::vector<Form> kForms = {
    {"BarePointers", R"(
void kernel(int n, int m, float *out, const float *in) {
  RAN for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) out[i * m + j] = in[j * n + i - 5000];
})",
     "", "(long)out % 16 == 0 && (long)in % 16 == 0 && (long)out % 4096 != (long)in % 4096"},
    {"RowPointers", R"(
void kernel(int n, int m, double **a) {
  RAN for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) a[i][j] += a[i - 1][j - 1];
})",
     "", "a[1] - a[0] > m && a[1] - a[0] < m + 16"},
    {"ThreeLevelsOfPointers", R"(
void kernel(int n, int m, short ***a) {
  RAN for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) a[i][j][1] = a[i][j][0] + 1;
})"},
    {"StructsOfSizesAndPointers", R"(
typedef struct grid { struct grid *next; char tag; int n; struct { long m; } inner; void *cells; } grid;
void kernel(const grid *g, grid copy) {
  if (g->next) wrong();
  int n = copy.n, m = g->inner.m;
  double *cells = g->cells;
  RAN for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) cells[i * m + j] += 1;
})"},
    {"FlexibleArray", R"(
struct image { int n, m; float pixels[]; };
void kernel(struct image *p) {
  int n = p->n, m = p->m;
  float *pixels = p->pixels;
  RAN for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) pixels[i * m + j] *= 2;
})"},
    {"PointeeSizesAndWideTypes", R"(
void kernel(int *rows, int m, long double (*a)[m], double _Complex *z) {
  const int n = *rows;
  RAN for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) a[i][j] *= 3;
  z[0] *= z[1];
})"},
    {"GlobalsStaticAndExtern", R"(
extern int n, m;
extern double outside[];
static double a[64][64], weights[2] = {3, 4};
double *pointer;
static int verbose, debug[8];
static void kernel(void) {
  static int calls = 7;
  if (weights[1] != 4 || calls++ != 7 || verbose || debug[2] || debug[5]) wrong();
  RAN for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) a[i][j] += outside[i] * pointer[j];
}
int main(void) { wrong(); kernel(); })"},
    {"AllocatedResult", R"(
#include <stdlib.h>
double *kernel(int n, int m, const double *x) {
  double *out = malloc(sizeof *out * n * m);
  RAN for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) out[i * m + j] = x[i] + x[j];
  return out;
})"},
    {"AssumedAlignment", R"(
void kernel(int n, int m, double *a) {
  if ((long)a % 64) wrong();
  double *p = __builtin_assume_aligned(a, 64);
  RAN for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) p[i * m + j] += 1;
})"},
    {"ParallelInTheSource", R"(
void kernel(int n, int m, double *a) {
  RAN
#pragma omp parallel for
  for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) a[i * m + j] += 1;
})"},
    {"InitialiserByName", R"(
void kernel(int n, int m, double alpha, double a[n][m], int order[n]) {
  if (alpha != 1.5 || (n > 0 && order[0] != n - 1)) wrong();
  RAN for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) a[order[i]][j] *= alpha;
}
static void fill(int *order, double *alpha, long n) {
  *alpha = 1.5;
  for (int k = 0; k < n; k++) order[k] = n - 1 - k;
})",
     "fill"},
    {"InitialiserThatAllocates", R"(
#include <stdlib.h>
int n, m;
double **a;
void setup(void) {
  a = malloc(n * sizeof *a);
  for (int k = 0; k < n; k++) a[k] = calloc(m, sizeof **a);
}
void kernel(void) {
  if (n > 0 && m > 0 && a[n - 1][m - 1] != 0) wrong();
  RAN for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) a[i][j] += i + j + 1;
})",
     "setup"},
};

class Forms : public testing::TestWithParam<Form> {
 protected:
  static v1::PrepareRequest preparation() {
    v1::PrepareRequest request = requestFor(std::string("void wrong(void);") + GetParam().text,
                                            {{"n", 40}, {"rows", 40}, {"m", 52}});
    request.mutable_spec()->set_init_function(GetParam().init);
    return request;
  }
  static std::string layoutCheck() {
    return std::string("if (!(") + GetParam().layout + ")) wrong(); RAN";
  }
};

TEST_P(Forms, AreFilledCalledAndCompared) {
  RunnerClient runner(preparation());
  EXPECT_THAT(runner.prepared().ran().warnings(), IsEmpty());
  const v1::RunReply same = runner.run("RAN", layoutCheck());
  EXPECT_EQ(same.outcome(), v1::OUTCOME_OK) << same.detail();
  const v1::RunReply dropped = runner.run("j < m;", "j < m - (i == n - 1);");
  EXPECT_EQ(dropped.outcome(), v1::OUTCOME_WRONG_RESULT) << dropped.detail();
  const v1::RunReply odd = runner.confirm("j < m;", "j < m - (m == 33 || m == 37);");
  EXPECT_EQ(odd.outcome(), v1::OUTCOME_WRONG_RESULT) << odd.detail();
  EXPECT_THAT(odd.detail(), HasSubstr(", at m=3"));
}

TEST_P(Forms, KeepTheirPointersInColdCalls) {
  v1::PrepareRequest request = preparation();
  request.mutable_spec()->set_cold(true);
  RunnerClient runner(request);
  const v1::RunReply same = runner.run("RAN", layoutCheck());
  EXPECT_EQ(same.outcome(), v1::OUTCOME_OK) << same.detail();
  EXPECT_GT(same.measurement().samples_size(), 1);
  EXPECT_EQ(runner.run("j < m;", "j < m - (i == n - 1);").outcome(), v1::OUTCOME_WRONG_RESULT);
}

INSTANTIATE_TEST_SUITE_P(Inputs, Forms, testing::ValuesIn(kForms),
                         [](const auto& info) { return info.param.name; });

void set(v1::PrepareRequest& request, const std::string& name, const std::string& value) {
  v1::Setting& setting = *request.mutable_spec()->add_settings();
  setting.set_name(name);
  setting.set_value(value);
}

std::string over(const std::string& parameters, const std::string& statement) {
  return "void kernel(int n, " + parameters +
         ") {\n RAN for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) {\n" + statement +
         "\n}}";
}

std::vector<std::string> warningsOf(const v1::PrepareRequest& request) {
  const v1::RunnerReply reply = RunnerClient(request).prepared();
  EXPECT_FALSE(reply.has_failure()) << reply.failure().message();
  return {reply.ran().warnings().begin(), reply.ran().warnings().end()};
}

std::string refusalOf(const v1::PrepareRequest& request) {
  const v1::Failure failure = RunnerClient(request).prepared().failure();
  EXPECT_TRUE(failure.bad_input());
  return failure.message();
}

TEST(Inputs, SettingsReachScalarsElementsAndFields) {
  v1::PrepareRequest request = requestFor(
      "struct p { int mode; float w[2][3]; }; void wrong(void);" +
          edited(over("double a[n][n], struct p *p, int mask[n]", "a[i][j] += 1;"), "RAN",
                 "if (p->mode != 5 || p->w[1][2] != 0.5f || p->w[1][1] == 0.5f || a[2][3] != -1 ||"
                 "mask[0] != 9 || mask[4] != 8) wrong(); RAN"),
      {{"n", 20}});
  for (const auto& [name, value] : std::map<std::string, std::string>{{"p->mode", "5"},
                                                                      {"w[1][2]", "0.5"},
                                                                      {"a[2][3]", "-1"},
                                                                      {"mask", "9"},
                                                                      {"mask[4]", "8"}}) {
    set(request, name, value);
  }
  EXPECT_THAT(warningsOf(request), IsEmpty());
}

TEST(Inputs, AnInitialiserMayBeInAnotherFile) {
  v1::PrepareRequest request =
      requestFor("extern int scale; void wrong(void);" +
                     edited(over("double *a", "a[i * n + j] *= scale;"), "RAN",
                            "if (a[0] != 42 || scale != 3) wrong(); RAN"),
                 {{"n", 20}});
  request.mutable_spec()->set_init_function("fill");
  v1::SourceFile& file = *request.mutable_spec()->mutable_init_source()->mutable_main();
  file.set_path("init.c");
  file.set_text("int scale = 3; void fill(double *a) { a[0] = 42; } int main(void) { return 0; }");
  EXPECT_THAT(warningsOf(request), IsEmpty());
}

TEST(Inputs, OtherDataAreTriedBeforeAWarning) {
  const char* const cholesky = R"(
#include <math.h>
void kernel(int n, double a[n][n]) {
  RAN for (int i = 0; i < n; i++) {
    for (int j = 0; j < i; j++) {
      for (int k = 0; k < j; k++) a[i][j] -= a[i][k] * a[j][k];
      a[i][j] /= a[j][j];
    }
    for (int k = 0; k < i; k++) a[i][i] -= a[i][k] * a[i][k];
    a[i][i] = sqrt(a[i][i]);
  }
})";
  for (const std::string& text :
       {std::string(cholesky), over("int a[n][n], int b[n][n]", "a[i][j] = 1000 / b[i][j];"),
        over("int a[n][n], int p[n]", "p[i] = p[i] * (a[i][j] + (a[i][j] == 0)) + 1;"),
        over("float a[n][n], float p[n]", "p[i] *= a[i][j] * a[i][j] * 100 / 100;"),
        over("float a[n][n]", "if (a[i][j] < 0) COUNT(0) a[i][j] = 0;")}) {
    EXPECT_THAT(warningsOf(requestFor(text, {{"n", 60}})), IsEmpty()) << text;
  }
  EXPECT_THAT(warningsOf(requestFor(over("double a[n][n]", "a[i][j] /= 0.0;") +
                                        "void prime(int n, double a[n][n]) {}",
                                    {{"n", 60}})),
              ElementsAre(AllOf(HasSubstr("100% of its results NaN or infinite"),
                                HasSubstr("--init prime"))));
}

TEST(Inputs, AssignmentsThatNeverOrSeldomRunAreReported) {
  v1::PrepareRequest request = requestFor(over("int mode, double a[n][n], double b[n][n]",
                                               "COUNT(0) a[i][j] += 1;\n"
                                               "if (mode == 7) COUNT(1) a[i][j] = 0;\n"
                                               "if (b[i][j] > 0.997) COUNT(2) a[i][j] = 2;"),
                                          {{"n", 200}});
  EXPECT_THAT(
      warningsOf(request),
      ElementsAre(AllOf(HasSubstr("k.c:4: this assignment never ran"), HasSubstr("--set mode=")),
                  AllOf(HasSubstr("k.c:5: this assignment seldom ran"), HasSubstr("--set b="))));
  set(request, "mode", "7");
  set(request, "b", "1");
  EXPECT_THAT(warningsOf(request), IsEmpty());
}

TEST(Inputs, AnOriginalThatCannotRunIsRefusedWithTheCause) {
  const std::string plain = over("double a[n][n]", "COUNT(0) a[i][j] += 1;");
  EXPECT_THAT(refusalOf(requestFor(plain, {{"n", 100000}})),
              AllOf(HasSubstr("k.c:1:6: error: at n=100000"), HasSubstr("320 GB"),
                    HasSubstr("has 2.15 GB")));
  EXPECT_THAT(refusalOf(requestFor(over("double *a", "a[i * n + j] += 1;"), {{"n", 40000}})),
              HasSubstr("51.2 GB"));
  EXPECT_THAT(refusalOf(requestFor(plain, {{"n", 0}})),
              HasSubstr("no statement of the loops runs"));
  EXPECT_THAT(refusalOf(requestFor(
                  "int MPI_Barrier(int);" + edited(plain, "RAN", "MPI_Barrier(0);"), {{"n", 9}})),
              HasSubstr("calls 'MPI_Barrier', which its file does not define"));
  EXPECT_THAT(
      refusalOf(requestFor("#include <assert.h>\n" + edited(plain, "RAN", "assert(n % 2 == 0);"),
                           {{"n", 9}})),
      HasSubstr("Assertion `n % 2 == 0' failed"));
  EXPECT_THAT(refusalOf(requestFor(over("double a[100][100]", "a[i][j] += 1;"), {{"n", 200}})),
              HasSubstr("past the end of 'a'"));
}

}  // namespace
}  // namespace tunectl::jit
