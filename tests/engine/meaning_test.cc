#include "engine/meaning.h"

#include <gtest/gtest.h>

#include "base/hash.h"
#include "engine/parsed_source.h"

namespace tunectl::engine {
namespace {

const char* const kHeader = R"(
typedef double real;
struct grid { char tag; real *cells; int rows; };
enum { kHalo = 2, kUnused };
struct unused { int x; };
#define SCALE(x) ((x) * FACTOR)
#define FACTOR 0.5
#define JOIN(a, b) a##b
#define GAIN_1 3
#define THREADS (2 * CORES)
#define CORES 4
#define UNUSED 1
)";

const char* const kMain = R"(
#include <assert.h>
#include <math.h>
#include "grid.h"
static const real weights[3] = {1, 2, 1};
extern real bias;
real unrelated = 7;
static real leaf(real x) { return x + bias; }
static real helper(real x) { return leaf(x) * weights[1]; }
void other(int i) { unrelated = i; }
void kernel(struct grid *g) {
  assert(g != 0);
#pragma omp parallel for num_threads(THREADS)
  for (int i = kHalo; i < N; i++) {  // A comment.
#ifdef DAMPED
    g->cells[i] *= 0.9;
#endif
    g->cells[i] = SCALE(helper(sqrt(g->cells[i]))) + JOIN(GAIN_, 1);
#include "step.inc"
  }
}
)";

struct Edit {
  std::string from;
  std::string to;
};

/// Of the sample, with the edit made in whichever of its files, paths or flags has that text.
std::string meaningAfter(const Edit& edit) {
  int made = 0;
  const auto edited = [&](std::string text) {
    const size_t at = text.find(edit.from);
    if (at == std::string::npos) return text;
    ++made;
    return text.replace(at, edit.from.size(), edit.to);
  };
  v1::Source source;
  source.set_directory("/project");
  source.mutable_main()->set_path(edited("main.c"));
  source.mutable_main()->set_text(edited(kMain));
  for (const auto& [path, text] : {std::pair{"/project/grid.h", kHeader},
                                   std::pair{"/project/step.inc", "g->cells[i] -= 11;\n"}}) {
    v1::SourceFile& header = *source.add_headers();
    header.set_path(path);
    header.set_text(edited(text));
  }
  for (const char* flag : {"-DN=100", "-DSPARE"}) source.add_flags(edited(flag));
  EXPECT_TRUE(made == 1 || edit.from.empty()) << edit.from;
  return meaningOf(ParsedSource(source, v1::FloatingPoint{}), "kernel");
}

TEST(Meaning, IgnoresWhatTheFunctionDoesNotUse) {
  const std::string meaning = meaningAfter({});
  for (const Edit& edit : std::vector<Edit>{
           {"main.c", "renamed.c"},
           {"#include <math.h>", "\n\n/* Lines move. */\n#include <stdio.h>\n#include <math.h>"},
           {"// A comment.\n", "/* \xE9 */\r\n"},
           {"i < N; i++", "i<N;\n\ti+\\\n+"},
           {"unrelated = i;", "unrelated = -i;"},
           {"extern real bias;", "extern real bias;\nint i;\nstatic real leaf(real);"},
           {"int x;", "long x;"},
           {"UNUSED 1", "UNUSED 2"},
           {"((x) * FACTOR)", "( (x)*FACTOR ) /* scaled */"},
           {"-DSPARE", "-I/elsewhere"}}) {
    EXPECT_EQ(meaningAfter(edit), meaning) << edit.to;
  }
}

TEST(Meaning, ChangesWithAnythingThatItUses) {
  std::set<std::string> meanings = {meaningAfter({})};
  for (const Edit& edit :
       std::vector<Edit>{{"i < N", "i <= N"},
                         {"i < N", "i < 100"},
                         {"-DN=100", "-DN=101"},
                         {"x + bias", "x - bias"},
                         {"extern real bias", "extern float bias"},
                         {"{1, 2, 1}", "{1, 3, 1}"},
                         {"typedef double", "typedef float"},
                         {"int rows;", "long rows;"},
                         {"struct grid {", "#pragma pack(1)\nstruct grid {"},
                         {"int rows; }", "int rows; } __attribute__((aligned(64)))"},
                         {"kHalo = 2", "kHalo = 3"},
                         {"FACTOR 0.5", "FACTOR 0.25"},
                         {"GAIN_1 3", "GAIN_1 4"},
                         {"CORES 4", "CORES 8"},
                         {"parallel for", "simd"},
                         {"-= 11", "-= 12"},
                         {"<math.h>", "<tgmath.h>"},
                         {"-DSPARE", "-DDAMPED"},
                         {"-DSPARE", "-DNDEBUG"},
                         {"-DSPARE", "-Dsqrt=cbrt"},
                         {"-DSPARE", "-funsigned-char"}}) {
    EXPECT_TRUE(meanings.insert(meaningAfter(edit)).second) << edit.to;
  }
}

std::string meaningUnder(const std::string& body, const std::vector<std::string>& flags,
                         int threads = 1) {
  v1::Source source;
  source.mutable_main()->set_path("k.c");
  source.mutable_main()->set_text("#include <math.h>\nvoid k(int n, int *p, double *x) {\n" + body +
                                  "\n}\n");
  for (const std::string& flag : flags) source.add_flags(flag);
  return meaningOf(ParsedSource(source, v1::FloatingPoint{}), "k", threads);
}

TEST(Meaning, HasAFlagOnlyWhereItBearsOnTheFunction) {
  struct Case {
    std::string flag;
    std::string affected;
    std::string unaffected;
  };
  const std::string parallel = "#pragma omp parallel for\nfor (int i = 0; i < n; i++) p[i] = 1;";
  for (const auto& [flag, affected, unaffected] :
       std::vector<Case>{{"-ffast-math", "*x += n;", "*p += n;"},
                         {"-fassociative-math", "*x += n;", "*p += n;"},
                         {"-ffinite-math-only", "*x += n;", "*p += n;"},
                         {"-frounding-math", "*x += n;", "*p += n;"},
                         {"-mfpmath=387", "*x += n;", "*p += n;"},
                         {"-fno-math-errno", "*x = sqrt(*x);", "*x += n;"},
                         {"-fno-builtin", "*x = sqrt(*x);", "*x += n;"},
                         {"-fno-builtin-pow", "*x = pow(*x, 2);", "*x = sqrt(*x);"},
                         {"-fsingle-precision-constant", "*x *= M_PI;", "*x *= 0.1f;"},
                         {"-fexcess-precision=16", "*x = (_Float16)n * (_Float16)n;", "*x += n;"},
                         {"-fopenmp", parallel, "#if 0\n" + parallel + "\n#endif"},
                         {"-fopenmp", "_Pragma(\"omp simd\") for (int i = 0; i < n; i++) p[i] = 1;",
                          "*p = 1;"}}) {
    EXPECT_NE(meaningUnder(affected, {flag}), meaningUnder(affected, {})) << flag;
    EXPECT_EQ(meaningUnder(unaffected, {flag}), meaningUnder(unaffected, {})) << flag;
  }
  EXPECT_NE(meaningUnder("*p = 1;", {"-m32"}), meaningUnder("*p = 1;", {}));
  EXPECT_EQ(meaningUnder(parallel, {"-fopenmp"}, 4), meaningUnder(parallel, {}, 4));
}

TEST(Meaning, IsTheSameInEveryRelease) {
  EXPECT_EQ(sha256("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(meaningAfter({}), "faed9d0d12c0fdc924bf209bdef6e45d8800c109455f9e9c88269093160fcbfb");
}

}  // namespace
}  // namespace tunectl::engine
