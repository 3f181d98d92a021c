#include "tests/service/site.h"

namespace tunectl {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

using Compare = Site;

constexpr const char* kRecipe = "permute(S0: i, k, j)";

TEST_F(Compare, TimesTheStoredBestUnderEachCompiler) {
  EXPECT_EQ(tunectl({"compare", "matmul.c"}).status.code, 3);
  const Json job = json({"submit", "matmul.c", "--trials", "1", "--size", "n=200"});
  const Json report = json({"compare", "matmul.c", "--rounds", "2", "--cc", "gcc -O2 -march=native",
                            "--cc", "clang-19 -O0"});
  EXPECT_EQ(report["recipe"], job["best"]["recipe"]);
  EXPECT_EQ(report["sizes"], job["sizes"]);
  ASSERT_EQ(report["compilers"].size(), 2U);
  for (const char* form : {"baseline", "best"}) {
    std::vector<double> seconds;
    for (const Json& row : report["compilers"]) {
      EXPECT_EQ(row[form]["samples"].size(), 2U);
      seconds.push_back(row[form]["seconds"]);
    }
    EXPECT_EQ(report[form]["seconds"], std::ranges::min(seconds));
  }
}

TEST_F(Compare, JudgesEachOfSeveralRecipesByItsOwnBuilds) {
  // This compiler stops a tiled function early.
  scratch.write("faulty", R"(for word; do
  case $word in */kernel.c)
    ! grep -q 'recipe: tile' "$word" || sed -i '/TUNECTL_RAN(0);/s/$/ return 0;/' "$word";;
  esac
done
exec gcc -O1 "$@")");
  const ProgramResult result =
      tunectl({"compare", "--recipe", kRecipe, "--recipe", "tile(S0: i=8)", "matmul.c", "--size",
               "n=40", "--rounds", "3", "--cc", "sh faulty", "--cc", "gcc -O1", "--json"});
  EXPECT_EQ(result.status.code, 1);
  const Json reports = Json::parse(result.output)["recipes"];
  ASSERT_EQ(reports.size(), 2U);
  EXPECT_THAT(reports[0]["recipe"].get<std::string>(), testing::StartsWith(kRecipe));
  EXPECT_EQ(reports[0]["compilers"][0]["best"]["samples"].size(), 3U);
  EXPECT_EQ(reports[1]["compilers"][0]["outcome"], "wrong_result");
  EXPECT_EQ(reports[1]["compilers"][1]["best"]["samples"].size(), 3U);
}

TEST_F(Compare, GivesEveryKindOfGlobalItsInputs) {
  scratch.write("source/sizes.h", "#define N 40\n");
  scratch.write("source/globals.c", R"(#include "sizes.h"
static double c[N][N];
double a[N][N], scale = 2;
extern double b[][N], elsewhere;
void report(double);
void product(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      for (int k = 0; k < N; k++) c[i][j] += scale * a[i][k] * b[k][j];
}
int main(void) { product(); report(elsewhere); }
)");
  const ProgramResult result = tunectl({"compare", "source/globals.c", "--function", "product",
                                        "--recipe", kRecipe, "--rounds", "1", "--cc", "gcc -O1"});
  EXPECT_EQ(result.status.code, 0) << result.errors;
  EXPECT_THAT(result.output, ContainsRegex("gcc -O1 .* [0-9.]+x +same bits\n"));

  // This compiler stops the tuned file's function early, which shows only in a static array.
  scratch.write("faulty", R"(for word; do
  case $word in */kernel.c) sed -i '/TUNECTL_RAN(0);/s/$/ return 0;/' "$word";; esac
done
exec gcc -O1 "$@")");
  const ProgramResult faulty = tunectl({"compare", "source/globals.c", "--function", "product",
                                        "--recipe", kRecipe, "--cc", "sh faulty"});
  EXPECT_EQ(faulty.status.code, 1);
  EXPECT_THAT(faulty.errors, ContainsRegex("the tuned file leaves .* in c\\[0\\]\\[0\\]"));
}

TEST_F(Compare, OtherBitsFailOnlyWhereTheSameWerePromised) {
  if (!__builtin_cpu_supports("fma")) GTEST_SKIP() << "nothing fuses here";
  // With `fickle` there, this compiler rounds the tuned file's loops otherwise than the original's,
  // unless it is told not to fuse.
  scratch.write("uneven", R"(for word; do
  case $word in */kernel.c) [ -e "${0%/*}/fickle" ] && grep -q TUNECTL_RAN "$word" && more=-mfma;; esac
done
exec gcc -O2 $more "$@")");
  const std::string tunedFor = "sh " + scratch.path("uneven");
  ASSERT_EQ(json({"submit", "matmul.c", "--trials", "1", "--cc", tunedFor})["tuned"], true);
  scratch.write("fickle", "");
  const ProgramResult result =
      tunectl({"compare", "matmul.c", "--rounds", "1", "--json", "--cc", tunedFor, "--cc",
               tunedFor + " -g", "--cc", tunedFor + " -ffp-contract=off"});
  EXPECT_EQ(result.status.code, 1);
  const Json rows = Json::parse(result.output)["compilers"];
  EXPECT_EQ(rows[0]["outcome"], "inaccurate");
  EXPECT_EQ(rows[1]["outcome"], "ok");
  EXPECT_EQ(rows[1]["check"], "OTHER BITS");
  EXPECT_THAT(rows[1]["difference"].get<std::string>(), HasSubstr("-ffp-contract=off"));
  EXPECT_EQ(rows[2]["check"], "same bits");
}

TEST_F(Compare, ACompilerThatFailsDoesNotStopTheOthers) {
  const ProgramResult result = tunectl({"compare", "matmul.c", "--recipe", kRecipe, "--rounds", "1",
                                        "--cc", "gcc --no-such-flag", "--cc", "gcc", "--json"});
  EXPECT_EQ(result.status.code, 1);
  const Json rows = Json::parse(result.output)["compilers"];
  EXPECT_EQ(rows[0]["outcome"], "compile_error");
  EXPECT_THAT(rows[0]["error"].get<std::string>(), HasSubstr("--no-such-flag"));
  EXPECT_TRUE(rows[0]["best"].is_null());
  EXPECT_EQ(rows[1]["check"], "same bits, from the original loops, since it does not optimise");
}

}  // namespace
}  // namespace tunectl
