// Every way in which a recipe is refused: text in, and the cause out. Beside most stands the
// nearest recipe that is accepted, which shows that the refusal is for the stated cause and no
// other. Those of `offsets` need xfors, and are in tests/xfor.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "compiler/codegen/compiler.h"
#include "tests/compiler/small_nests.h"
#include "tests/random/campaign.h"

namespace tunectl::outcome {
namespace {

struct Case {
  std::string refused;
  std::string cause;
  std::string accepted;
};

std::string causeOf(const Compiler& compiler, const std::string& recipe) {
  try {
    compiler.lower(recipe);
    return "";
  } catch (const InputError& error) {
    return error.diagnostic().cause;
  }
}

void on(const random::Nest& kernel, const std::vector<Case>& cases) {
  const Compiler compiler(random::kernelOf(kernel));
  for (const auto& [refused, cause, accepted] : cases) {
    EXPECT_THAT(causeOf(compiler, refused), testing::HasSubstr(cause)) << refused.substr(0, 200);
    if (!accepted.empty()) EXPECT_EQ(causeOf(compiler, accepted), "") << accepted.substr(0, 200);
  }
}

/// S1 is in no loop.
const random::Nest kTotal = nest(kRows + "x[i] = 1; x[0] = 0;" + kRows + "x[0] += y[i];");
const random::Nest kGather = random::nestOf(
    {{"x", "double", 1}, {"y", "double", 1}, {"at", "int", 1}}, kGrid + "y[j] = x[at[j]];\n");

TEST(Refusals, OfTheGrammar) {
  on(kTranspose,
     {{"tile(S0: i=4", "expected ')'", "tile(S0: i=4)"},
      {"reverse S0.i", "expected '('"},
      {"reverse(S0.i) reverse(S0.j)", "expected ';'", "reverse(S0.i); reverse(S0.j);"},
      {"schedule(S0: [0, i)", "expected ']'", "schedule(S0: [0], i)"},
      {"schedule(S0: [i])", "expected a number"},
      {"(S0.i)", "expected a step, such as"},
      {std::string("reverse(S0.i)\0", 14), "expected a step"},
      {"skew(S0.j, 2*)", "expected a name or a number", "skew(S0.j, 2*i)"},
      {"shift(S0: i=1000001)", "numbers go up to 1000000", "shift(S0: i=1000000)"},
      {"v2: reverse(S0.i)", "version v1, not v2", "v1: reverse(S0.i)"},
      {std::string(100'001, ' '), "at most 100000 characters", std::string(100'000, ' ')}});
}

TEST(Refusals, OfArguments) {
  on(kTranspose, {{"twist(S0.i)", "there is no step 'twist'"},
                  {"reverse(S0: i)", "unexpected ':' or '|'", "reverse(S0.i)"},
                  {"reverse(S0.i | S0.j)", "unexpected ':' or '|'"},
                  {"reverse(S0.i, by=2)", "there is no option 'by'"},
                  {"jam(S0.i)", "too few arguments", "jam(S0.i, 2)"},
                  {"reverse(S0.i, S0.j)", "too many arguments"},
                  {"permute(S0, j, i)", "expected one statement, a colon and a list"},
                  {"permute(S0: 2j, i)", "expected a name, not '2j'", "permute(S0: j, i)"},
                  {"jam(S0.i, j)", "expected a number, not 'j'"},
                  {"skew(S0.j, [1])", "expected a sum, not '[1]'"},
                  {"reverse(S0)", "expected a loop such as S0.i, not 'S0'"}});
}

TEST(Refusals, OfNames) {
  on(kTranspose, {{"reverse(S7.i)", "names no statement"},
                  {"fuse(S0.i, S7.i)", "no statement S7 runs in this region"},
                  {"reverse(S0.k)", "S0 has no loop 'k'; its loops are: i, j"},
                  {"jam(S0.i, 2); reverse(S0.i.u)", "loop i.u is part of a register tile",
                   "jam(S0.i, 2); reverse(S0.i)"}});
}

TEST(Refusals, OfContract) {
  on(kProduct,
     {{"contract(S0: both)", "expected none, left or right, not 'both'", "contract(S0: none)"},
      {"contract(S0: none, none)", "S0 has 1 multiply-add"},
      {"contract(S0: left)", "multiply-add 1 has no product on that side", "contract(S0: right)"},
      {"contract(S0: none, last=8)", "'last' and 'at' go together",
       "contract(S0: none, last=8, at=k)"},
      {"contract(S0: none, last=6, at=k)", "'last' must be a power of two"},
      {"contract(S0: none, spare=1)", "'spare' needs 'last' and 'at'",
       "contract(S0: none, last=8, at=k, spare=1)"},
      {"contract(S0: none, last=4, at=k, over=3, nth=2)", "go together, and with last=8",
       "contract(S0: none, last=8, at=k, over=3, nth=2)"},
      {"contract(S0: none, last=8, at=k, over=3, nth=3)", "from 0 to 2"}});
  on(relaxed(kProduct), {{"contract(S0: none)", "compilers fuse as they like"}});
}

TEST(Refusals, OfASurveyOfAnotherKernel) {
  const Compiler compiler(random::kernelOf(kProduct));
  const std::vector<int> choices = compiler.lowerSurvey().guesses.at(0);
  EXPECT_NO_THROW(compiler.withFusing("", choices));
  EXPECT_THAT([&] { Compiler(random::kernelOf(kTranspose)).withFusing("", choices); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("made for another kernel")));
}

TEST(Refusals, OfExpand) {
  on(kWorkRow, {{"expand(x, at=S0.j)", "S1 reads values of 'x'", "expand(x, at=S0.i)"},
                {"expand(x, at=S0.i); expand(x, at=S0.i)", "'x' is expanded already"},
                {"expand(y, at=S0.i)", "the loop uses no array 'y'"}});
  on(nest(kGrid + "x[j] += a[i][j];"),
     {{"expand(x, at=S0.i)", "S0 reads values of 'x' from before the iteration"}});
  on(nest(kGrid + "if (a[i][j] > 0) x[j] = 0;"),
     {{"expand(x, at=S0.i)", "S0 uses 'x' through data or under a condition"}});
  on(kTwoStatements, {{"expand(S0)", "expected at="}});
}

TEST(Refusals, OfStore) {
  const auto summing = [](const std::string& term, const std::string& end) {
    return nest(kRows + "{ double s = 0;" + kColumns + "s += " + term + ";" + end + "}");
  };
  on(kRowSums, {{"store(S2: s, t)", "too many arguments", "store(S2: s)"},
                {"store(S2: t)", "S2 reads no 't' private to its iteration"}});
  on(summing("y[j]", "y[i] = s;"), {{"store(S2: s)", "S1 uses y[i] meanwhile"}});
  on(summing("a[i][j]", "y[i] = s;" + kColumns + "b[i][j] = s;"),
     {{"store(S2: s)", "S3 uses the scalar later"}});
  on(summing("a[i][j]", "if (i > 2) y[i] = s;"),
     {{"store(S2: s)", "S2 does not run in every iteration that uses the scalar"}});
  on(summing("a[i][j]", "if (s > 0) y[i] = s;"),
     {{"store(S2: s)", "S2 must assign one affine element of the scalar's type"}});
  on(nest("double w[64];" + kRows + "{" + kColumns + "w[j] = a[i][j];" + kColumns +
          "b[i][j] = w[m - j]; }"),
     {{"expand(w, at=S0.i); store(S1: w)", "S1 reads no 'w' private to its iteration",
       "expand(w, at=S0.i)"}});
}

TEST(Refusals, OfSplit) {
  on(kTranspose, {{"split(S0: i + j)", "all of S0 lies on one side", "split(S0: i - j)"},
                  {"split(S0: i - k)", "no iterator or bound 'k'", "split(S0: i - m)"},
                  {"split(S0: i, j)", "too many arguments"}});
}

TEST(Refusals, OfPeel) {
  on(kTranspose, {{"peel(S0)", "S0 does nothing else at its borders"}});
  on(nest(kRows + "y[i] = i % 3 == 0 ? x[i] : 1;"),
     {{"peel(S0)", "nothing else at its borders"},
      {"peel(S0: both, first)", "that way of test 2 leaves no interior"}});
  on(nest(kRows + "y[i] = x[i < n - 1 ? i + 1 : 0];"),
     {{"peel(S0: first, first)", "a way for each test, of which S0 has 1", "peel(S0: first)"},
      {"peel(S0: third)", "expected first, second or both, not 'third'", "peel(S0: second)"},
      {"peel(S0: both)", "nothing else at its borders"}});
}

TEST(Refusals, OfCollapse) {
  on(kFilter, {{"collapse(S0.i)", "all that another loop holds", "collapse(S0.k)"}});
  on(kRowSums, {{"collapse(S1.j)", "all that another loop holds"}});
  on(kTranspose, {{"collapse(S0.j)", "needs constant bounds"}});
  on(nest(kRows + "for (int k = 3; k > 0; k--) y[i] += x[i + k];"),
     {{"collapse(S0.k)", "both loops must count upwards"}});
}

TEST(Refusals, OfUnsum) {
  const random::Nest smooth = nest(kGrid + "b[i][j] = (a[i][j + 1] - a[i + 1][j] + a[i][j]) / 4;");
  on(smooth, {{"unsum(S0: 1)", "needs --fp relaxed"}});
  on(relaxed(smooth),
     {{"unsum(S0: 1, 1)", "term 1 is the target itself, or is named twice", "unsum(S0: 1, 2)"},
      {"unsum(S0: 4)", "expected a number from 1 to 3", "unsum(S0: 3)"},
      {"unsum(S0: 1); shift(S0_1: j=1)", "dependence on 'b'", "unsum(S0: 1); shift(S0: j=1)"}});
  on(relaxed(kTranspose), {{"unsum(S0: 1)", "S0 is not one assignment of a sum"}});
  on(relaxed(nest(kGrid + "a[i][j] = x[i] + x[j] + a[j][i];")),
     {{"unsum(S0: 1)", "S0 reads its target other than as one term of the sum"}});
}

TEST(Refusals, OfReassociate) {
  on(kProduct, {{"reassociate(S0)", "S0 would round differently, which needs --fp relaxed"}});
  on(integers("int", "y[i] += a[i][j];"),
     {{"reassociate(S0); parallel(S0.j)", "runs them at the same time",
       "reassociate(S0); parallel(S0.i)"}});
  on(integers("unsigned char", "y[i] = a[i][j] < y[i] ? a[i][j] : y[i];"),
     {{"reassociate(S0)", "S0 accumulates no sum"}});
  // A zero with a minus sign, or a NaN, would show the order.
  for (const char* update :
       {"x[0] = __builtin_fmax(x[0], y[i]);", "if (y[i] * y[i] >= x[0]) x[0] = y[i] * y[i];",
        "x[0] = x[0] > y[i] * y[i] ? x[0] : y[i] * y[i];"})
    on(nest(kRows + update), {{"reassociate(S0)", "needs --fp relaxed"}});
  on(nest(kRows + "x[0] = __builtin_fmax(x[0], y[i] * y[i]);" + kRows +
          "if (y[i] * y[i] > x[0]) x[0] = y[i] * y[i];"),
     {{"reassociate(S0, S1)", "both by a call and otherwise", "reassociate(S0)"}});
}

TEST(Refusals, OfReciprocal) {
  const random::Nest quotients = nest(kRows + "{ y[i] = x[i] / 3; x[i] = 3 / y[i]; }");
  on(quotients, {{"reciprocal(S0)", "needs --fp relaxed"}});
  on(relaxed(quotients),
     {{"reciprocal(S1)", "S1 divides by nothing that its loop leaves alone", "reciprocal(S0)"}});
}

TEST(Refusals, OfDistribute) {
  on(kTwoStatements, {{"distribute(S1, S0)", "breaks the flow dependence on 'x' from S0 to S1",
                       "distribute(S0, S1)"},
                      {"distribute(S0, 1)", "expected statements"},
                      {"distribute(S0, S1 + S0)", "S0 is named twice"}});
  on(kTwoLoops, {{"distribute(S0, S1)", "S1 is not in that loop"}});
  on(kTotal, {{"distribute(S1, S2)", "S1 is in no loop"}});
}

TEST(Refusals, OfFuse) {
  const std::string shifted = "shift(S1: i=1); ";
  on(kTwoLoops, {{"fuse(S0.i, S1.i)", "flow dependence on 'x'", shifted + "fuse(S0.i, S1.i)"},
                 {shifted + "parallel(S0.i); fuse(S0.i, S1.i)", "only one of the loops is parallel",
                  shifted + "parallel(S0.i); parallel(S1.i); fuse(S0.i, S1.i)"}});
  on(kWave, {{"fuse(S0.i, S0.j)", "S0.i and S0.j are not two loops side by side"}});
}

TEST(Refusals, OfShiftAndReverse) {
  on(kTwoStatements, {{"shift(S1: i=-2)", "loop S1.i runs the second first", "shift(S1: i=-1)"}});
  on(kProduct, {{"reverse(S0.k)", "dependence on 'c'", "reverse(S0.j)"}});
}

TEST(Refusals, OfStretch) {
  on(kTranspose, {{"stretch(S0.i, 1)", "from 2 to 64, not '1'", "stretch(S0.i, 64)"}});
}

TEST(Refusals, OfPermute) {
  on(kWave, {{"permute(S0: j, i)", "flow dependence on 'a'", "skew(S0.j, i); permute(S0: j, i)"},
             {"permute(S0: j, j)", "a loop is named twice"}});
  on(kRowSums, {{"permute(S1: j, i)", "loop i holds more than loop j; distribute it first",
                 "distribute(S0, S1, S2); permute(S1: j, i)"}});
}

TEST(Refusals, OfSkew) {
  on(kWave, {{"skew(S0.i, -j)", "flow dependence on 'a'", "skew(S0.j, -i)"}});
  on(kTranspose, {{"skew(S0.j, i + 1)", "expected loops", "skew(S0.j, i)"},
                  {"skew(S0.j, 2j)", "a loop cannot be skewed by itself"},
                  {"skew(S0.j, 1025i)", "factors go up to 1024", "skew(S0.j, 1024i)"},
                  {"skew(S0.j, 1000i); skew(S0.i, 1000j)", "add up to more than 4096"}});
}

TEST(Refusals, OfSchedule) {
  on(kWave, {{"schedule(S0: j, i)", "flow dependence on 'a'", "schedule(S0: i + j, i)"},
             {"schedule(S0: k)", "S0 has no iterator 'k'"},
             {"schedule(S0: int=i)", "'int' cannot name a loop", "schedule(S0: row=i)"},
             {"schedule(S0: 4097i)", "add up to more than 4096", "schedule(S0: 4096i)"},
             {"schedule(S0: i | j)", "expected one statement, a colon and a list"},
             {"schedule(S0: i | S0: j)", "S0 is named twice"}});
  on(kTwoStatements,
     {{"schedule(S0: i)", "S1 is in the same nest; list it too", "schedule(S0: i | S1: i)"}});
}

TEST(Refusals, OfTile) {
  on(kWave,
     {{"tile(S0: i=4, j=4)", "loop S0.j.1 runs the second", "skew(S0.j, i); tile(S0: i=4, j=4)"},
      {"tile(S0: i=4, i=2)", "a loop is named twice", "tile(S0: i=4); tile(S0: i=2)"},
      {"tile(S0: i=1)", "expected a number from 2 to", "tile(S0: i=2)"}});
  on(kRowSums, {{"tile(S1: i=4, j=4)", "distribute it first", "tile(S1: i=4)"}});
}

TEST(Refusals, OfJam) {
  on(kWave, {{"jam(S0.i, 2)", "flow dependence on 'a'", "jam(S0.i, 2, lag=1)"},
             {"jam(S0.j, 2, lag=1)", "a lag needs an inner loop", "jam(S0.j, 2)"},
             {"jam(S0.j, 65)", "expected a number from 2 to 64"}});
  on(kTranspose,
     {{"jam(S0.i, 33); jam(S0.j, 32)", "this makes 1056 copies of S0, and the limit is 1024"}});
}

TEST(Refusals, OfUnroll) {
  on(kFilter, {{"unroll(S0.i)", "only an innermost, sequential loop", "unroll(S0.k)"}});
  on(kProduct, {{"unroll(S0.k)", "needs constant bounds and at most 64 iterations"}});
}

TEST(Refusals, OfVector) {
  on(kWave, {{"vector(S0.j, 4)", "runs them at the same time"}});
  on(kProduct, {{"parallel(S0.k)", "runs them at the same time", "vector(S0.k, 4)"},
                {"vector(S0.j, 6, width=4)", "multiple of the width", "vector(S0.j, 6, width=2)"},
                {"vector(S0.j, 6, width=3)", "a power of two"},
                {"vector(S0.j, 4); vector(S0.i, 4)", "S0 has vectors already"}});
}

TEST(Refusals, OfParallel) {
  on(kWave, {{"parallel(S0.i)", "runs them at the same time"}});
  on(kTranspose,
     {{"parallel(S0.i); parallel(S0.j)", "loop i is parallel already", "parallel(S0.j)"},
      {"parallel(S0.i, threads=0)", "expected a number from 1", "parallel(S0.i, threads=1)"}});
}

TEST(Refusals, OfOffload) {
  const std::string tiles = "tile(S0: i=4, j=4); offload(memory=1K, at=S0.i.1, tiles=2); ";
  const std::string withA = tiles + "local(a, at=S0.j.1); ";
  on(kTranspose,
     {{"offload(at=S0.i)", "expected memory="},
      {"offload(memory=4T, at=S0.i)", "a number of bytes up to 1024G"},
      {"offload(memory=4K, at=S0.i, buffers=2)", "it is for each `local` to say"},
      {"offload(memory=4K, at=S0.i, tiles=3)", "expected a number from 0 to 2"},
      {tiles + "offload(memory=4K, at=S0.j)", "S0 is offloaded already"},
      {tiles + "parallel(S0.i)", "no loop may be parallel"},
      {tiles + "pack(b, at=S0)", "an offloaded tile has its buffers already"},
      {withA, "an element of 'b' has no buffer", withA + "local(b, S0.1, at=S0.j.1)"},
      {"local(a, at=S0.i)", "must name a loop over offloaded tiles"},
      {tiles + "local(a, at=S0.i)", "must name a loop over offloaded tiles"},
      {tiles + "local(a, at=S0, keep=1)", "there is no next tile"},
      {tiles + "local(a, at=S0.i.1)", "what a tile touches of 'a' has no bound"},
      {tiles + "local(a, S0.2, at=S0.j.1)", "no such element of 'a'"},
      {withA + "local(a, at=S0.j.1)", "element S0.1 of 'a' has a buffer already"},
      {"tile(S0: i=4, j=4); offload(memory=99, at=S0.i.1, tiles=2); local(a, at=S0.j.1)",
       "buffers need 128 bytes"}});
  on(kGather, {{"offload(memory=4K, at=S0.i)", "data choose the elements that S0 uses"}});
  on(kWorkRow, {{"expand(x, at=S0.i); offload(memory=4K, at=S0.i, tiles=1); local(x, at=S0.i)",
                 "several variables 'x'"}});
}

TEST(Refusals, OfPack) {
  on(kProduct, {{"pack(c, at=S0.i)", "S0 has no read of 'c'", "pack(b, at=S0.i)"},
                {"pack(b, at=S0); pack(b, at=S0.i)", "not yet packed"},
                {"pack(b, at=S0.k)", "no loop inside S0.k to use the copy", "pack(b, at=S0.j)"},
                {"pack(b, at=S0, apart=2)", "from 0 to 1", "pack(b, at=S0, apart=1)"},
                {"pack(S0)", "expected at="}});
  on(kTwoStatements, {{"pack(x, at=S1)", "S0 overwrites", "distribute(S0, S1); pack(x, at=S1)"}});
  on(kGather, {{"pack(x, at=S0)", "S0 has no read of 'x' that is affine"}});
}

TEST(Refusals, OfStage) {
  on(kWave,
     {{"stage(a, at=S0); stage(a, at=S0.i)", "'a' is staged there already", "stage(a, at=S0.i)"},
      {"stage(b, at=S0)", "the loops use no array 'b' from outside the region"}});
  on(nest(kGrid + "if (x[j] > 0) a[i][j] = 0;"),
     {{"stage(a, at=S0.i)", "S0 uses 'a' through data or under a condition", "stage(x, at=S0.i)"}});
  on(nest(kGrid + "a[i][j] = x[2 * j];"),
     {{"stage(x, at=S0.i)", "of 'x' is too scattered to copy", "stage(a, at=S0.i)"}});
}

TEST(Refusals, OfHints) {
  on(kTotal, {{"prefetch(S1, 8)", "S1 is in no loop", "prefetch(S0, 8)"},
              {"prefetch(S0, 0)", "expected a number from 1 to 4096"},
              {"stream(S0)", "S0 has no vectors", "vector(S0.i, 4); stream(S0)"},
              {"pragma(S0)", "expected unroll=", "pragma(S0, unroll=2)"},
              {"pragma(S0, pipeline=2)", "there is no option 'pipeline'"},
              {"threshold(S0, 0)", "expected a number from 1", "threshold(S0, 1)"},
              {"target(neon)", "expected build, avx, avx2 or avx512, not 'neon'", "target(avx)"}});
}

TEST(Refusals, OfAlign) {
  on(nest(kGrid + "{ a[i][j] = x[j]; y[j] += x[j]; }"),
     {{"align(S0)", "S0 has no vectors", "vector(S0.j, 4); align(S0)"},
      {"overlap(S0)", "S0 has no vectors", "vector(S0.j, 4); overlap(S0)"},
      {"permute(S0: j, i); vector(S0.j, 4); align(S0)", "stores no vectors along the rows"},
      {"vector(S0.j, 4); parallel(S0.j); align(S0)", "not in an innermost, sequential loop"},
      {"vector(S0.j, 4); align(S0); pack(x, at=S1.i)", "S1 works on a copy"}});
}

TEST(Refusals, OfJoin) {
  on(kFilter, {{"join(S0.k)", "holds one statement already", "join(S0.i)"}});
  on(kRowSums, {{"join(S0.i)", "must be short and constant"}});
  on(nest(kRows + "for (int p = 0; p < 14; p++) for (int q = 0; q < 14; q++) y[i] += a[p][q];"),
     {{"join(S0.i)", "over 192 parts", "join(S0.p)"}});
  on(nest(kRows + "{ x[i] = 1; if (i > 2) y[i] = 2; x[i] += y[i]; }"),
     {{"join(S0.i)", "S1 does not run in every"}});
  on(nest(kGrid + "{ x[j] = 1; if (j % 2 && i > 2) y[j] = 2; }"),
     {{"compact(S0.j)", "do not all skip the same", "join(S0.j)"}});
  on(nest(kRows + "{ x[i] = 1; y[i] = __builtin_fmax(x[i], y[i]); }"),
     {{"join(S0.i)", "calls fmax"}});
  on(nest(kGrid + "{ x[j] += a[i][j] * 3; y[j] += a[i][j] * 5; }"),
     {{"contract(S0: none, last=4, at=j); contract(S1: none, last=4, at=i); join(S0.j)",
       "round otherwise",
       "contract(S0: none, last=4, at=j); contract(S1: none, last=4, at=j); join(S0.j)"}});
}

TEST(Refusals, OfBlock) { on(kTranspose, {{"block(S0.i, 1)", "from 2 to", "block(S0.i, 2)"}}); }

TEST(Refusals, OfHoist) {
  on(kProduct, {{"hoist(a, at=S0.k)", "the same all through the loop", "hoist(a, at=S0.j)"},
                {"hoist(c, at=S0.k)", "only read"},
                {"hoist(x, at=S0.k)", "'x' is not one read of S0"}});
  on(nest(kGrid + "a[i][j] = a[i][3] + a[i][0];"),
     {{"hoist(a.1, at=S0.j)", "S0 may change the element", "hoist(a.2, at=S0.j)"}});
  on(nest(kGrid + "{ b[i][j] = x[i]; x[j] = 0; }"),
     {{"hoist(x, at=S0.j)", "S1 may change the element"}});
  on(nest(kGrid + "if (a[i][j] > 0) b[i][j] = x[i] + a[i][1];"),
     {{"hoist(x, at=S0.j)", "safe to load"}});
}

TEST(Refusals, OfNarrow) {
  const auto bytes = [](const std::string& value) {
    return random::nestOf({{"a", "unsigned char", 1}, {"y", "unsigned char", 1}},
                          kRows + "y[i] = " + value + ";\n");
  };
  on(bytes("a[i] * 257 >> 8"), {{"narrow(S0); narrow(S0)", "narrow already", "narrow(S0)"}});
  for (const char* value :
       {"a[i] * 258 >> 8", "(a[i] * 129 - a[i + 1]) >> 8", "a[i] + n", "a[i] * 0.5", "a[a[i]] + 1"})
    on(bytes(value), {{"narrow(S0)", "fit in 16 bits"}});
}

TEST(Refusals, OfUnpair) {
  const auto complex = [](const std::string& statement) {
    return random::Nest{"void kernel(int n, double _Complex *a, double *x) {" + kRows + statement +
                        "}"};
  };
  on(kTranspose, {{"unpair(S0)", "no complex arithmetic"}});
  on(complex("a[i] *= a[i - 1];"),
     {{"unpair(S0); unpair(S0)", "no complex arithmetic", "unpair(S0)"}});
  on(complex("a[i] /= a[i - 1];"), {{"unpair(S0)", "divides by a complex number"}});
  on(complex("a[i] = x[i] > 0 ? a[i] * a[0] : 0;"),
     {{"unpair(S0)", "stands in a condition, or under one"}});
  on(complex("{ if (x[i] < 0) __builtin_abort(); a[i] = 0; }"),
     {{"unpair(S0)", "assertions on its data"}});
}

TEST(Refusals, OfPin) {
  on(nest(kColumns + "a[n][j] = 0;"),
     {{"pin(S0: 2)", "is not fixed", "pin(S0: 1)"}, {"pin(S0: 3)", "from 1 to 2"}});
  on(kRowSums, {{"pin(S1: 1)", "S1 assigns no element"}});
}

TEST(Refusals, OfHalve) {
  on(kTranspose, {{"halve(S0.i, 2n)", "has no far half", "halve(S0.i, n)"},
                  {"halve(S0.j, i)", "no loop has the bound 'i'"}});
  on(kWave, {{"halve(S0.i, n); reverse(S0_far.i)", "breaks the flow", "halve(S0.i, n)"}});
}

TEST(Refusals, OfPrune) {
  const auto sums = [](const std::string& term, const std::string& after) {
    return nest("double s = 0; for (int t = 0; t < steps; t++) { s = 0;" + kRows +
                "{ x[i] /= 3; s += " + term + "; }" + after + "} y[0] = s;");
  };
  on(sums("x[i]", ""), {{"prune(S1.i)", "an outermost one", "prune(S1.t)"}});
  on(sums("x[i]", "x[0] = s;"), {{"prune(S1.t)", "is needed"}});
  on(sums("x[i]", "if (s > 1) x[0] = 0;"), {{"prune(S1.t)", "is needed"}});
  on(sums("__builtin_log(x[i])", ""), {{"prune(S1.t)", "is needed"}});
}

}  // namespace
}  // namespace tunectl::outcome
