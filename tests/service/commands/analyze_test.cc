#include "base/files.h"
#include "tests/service/site.h"

namespace tunectl {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

using Analyze = Site;
using Profile = Site;

TEST_F(Analyze, NeedsNoServerForOneCacheAndNeverRunsTheKernel) {
  scratch.write(
      "trap.c",
      "void f(int n, double *x) {\n__builtin_trap();\nfor (int i = 0; i < n; i++) x[i] *= 2;\n}");
  const Json report = json({"analyze", "trap.c", "--size", "n=5000", "--cache-words", "64",
                            "--server", "unix:/nowhere"});
  EXPECT_EQ(report["operations"], 5000);
  EXPECT_EQ(report["lower_bound"]["loads"], 5000);
  EXPECT_EQ(report["upper_bound"]["loads"], 5000);
  EXPECT_FALSE(report.contains("roofline"));
}

TEST_F(Analyze, PlacesTheOriginalAndTheBestOnTheRoofThatTheWorkerMeasured) {
  const Json before = json({"analyze", "matmul.c"});
  EXPECT_TRUE(before["roofline"]["original"]["seconds"].is_null());
  EXPECT_EQ(before["caches"].size(), before["machine"]["cache_bytes"].size());

  const Json job = json({"submit", "matmul.c", "--trials", "1"});
  EXPECT_EQ(job["roofline"]["any_order"]["bound_by"], "arithmetic");
  EXPECT_EQ(job["roofline"]["best"]["seconds"], job["best"]["seconds"]);
  EXPECT_THAT(tunectl({"show", "1"}).output, HasSubstr("the original is bound by"));
  const Json other = json({"submit", "matmul.c", "--trials", "1", "--size", "n=100"});
  EXPECT_EQ(other["roofline"]["roof"], job["roofline"]["roof"]);

  const Json after = json({"analyze", "matmul.c", "--plot", "roof.svg"});
  EXPECT_EQ(after["job_id"], 1);
  EXPECT_EQ(after["roofline"], job["roofline"]);
  EXPECT_THAT(readFile(scratch.path("roof.svg")),
              ContainsRegex("^<svg.*best, measured.*</svg>\n$"));
}

TEST_F(Analyze, TakesXforFiles) {
  const std::string file = TUNECTL_SOURCE_DIR "/examples/jacobi.xfor.c";
  const Json report =
      json({"analyze", file, "--size", "n=100", "--size", "steps=3", "--cache-words", "64"});
  EXPECT_GE(report["lower_bound"]["loads"], 98 * 98);
  EXPECT_GE(report["upper_bound"]["loads"], report["lower_bound"]["loads"]);
}

TEST_F(Analyze, NamesWhatIsWrongWithItsFlags) {
  for (const auto& [flag, value, cause] : std::vector<std::array<std::string, 3>>{
           {"--cache-words", "2", "too small for this statement"},
           {"--cache-words", "0", "--cache-words"},
           {"--recipe", "tile(S9: i=2)", "S9"},
           {"--plot", "missing/roof.svg", "cannot write"},
           {"--accelerator", "memory=64K", "the bandwidth is missing"},
           {"--accelerator", "memory=1X", "memory=1X is not a number with a known unit"},
           {"--accelerator", "memory=1K,bandwidth=1G,latency=-1,speed=2x",
            "latency=-1 is not between"}}) {
    const ProgramResult result = tunectl({"analyze", "matmul.c", flag, value});
    EXPECT_EQ(result.status.code, 2) << value;
    EXPECT_THAT(result.errors, HasSubstr(cause));
  }
}

// Each nest runs until the clock has moved on, so that it is sampled however fast the machine is.
constexpr const char* kMain =
    "\xEF\xBB\xBF"
    R"(#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include "product.h"
static double c[200][200], a[200][200];
static void spin(void) {
  for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;) a[0][0] = rand();
}
int main(int argc, char **argv) {
  printf("%s from line %d of %s\n", argv[2], __LINE__, __FILE__);
  clock_t end = clock() + CLOCKS_PER_SEC / 5;
again:
  product(atoi(argv[1]), (void *)c, (void *)a);
  if (clock() < end) goto again;
  spin();
  return argc - 3;
}
)";

constexpr const char* kProduct = R"(void product(int n, double c[n][n], double a[n][n]) {
  const int last = n - 1;
  for (int i = 0; i <= last; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i][j] += a[i][k] * a[k][j];
}
)";

TEST_F(Profile, RanksNestsAndGivesCommandsThatWork) {
  scratch.write("my code/main.c", kMain);
  scratch.write("my code/product.c", kProduct);
  scratch.write("my code/product.h", "void product(int n, double c[n][n], double a[n][n]);");
  const ProgramResult result = tunectl(
      {"profile", "my code/main.c", "my code/product.c", "--json", "--", "150", "--it's $HOME"});
  ASSERT_EQ(result.status.code, 0) << result.errors;
  EXPECT_THAT(result.errors, HasSubstr("--it's $HOME from line 10 of my code/main.c"));
  const Json report = Json::parse(result.output);
  std::map<std::string, Json> nests;
  for (const Json& nest : report["nests"]) nests[nest["function"]] = nest;
  ASSERT_EQ(nests.size(), 2U);
  EXPECT_GE(report["nests"][0]["seconds"], report["nests"][1]["seconds"]);
  EXPECT_EQ(nests["product"]["line"], 3);
  EXPECT_EQ(nests["product"]["command"],
            "tunectl submit 'my code/product.c' --function product --size n=150");
  EXPECT_EQ(nests["spin"]["tunable"], false);
  EXPECT_THAT(nests["spin"]["reason"].get<std::string>(), HasSubstr("line 7: "));

  const ProgramResult failed =
      tunectl({"profile", "my code/main.c", "my code/product.c", "--", "150", "", ""});
  EXPECT_EQ(failed.status.code, 1);
  EXPECT_THAT(failed.errors, HasSubstr("exited with status 1"));
  EXPECT_THAT(failed.output, HasSubstr("--size n=150"));

  const ProgramResult unlinked = tunectl({"profile", "my code/main.c"});
  EXPECT_EQ(unlinked.status.code, 2);
  EXPECT_THAT(unlinked.errors, HasSubstr("name every file of the program"));
}

}  // namespace
}  // namespace tunectl
