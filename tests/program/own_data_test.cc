// `tunectl optimize`, on calls that it captures from the program.

#include <csignal>

#include "tests/program/project.h"

namespace tunectl {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::UnorderedElementsAre;

const char* const kLayers = R"(#include <stdio.h>
#include <string.h>
void layer(int n, float *c, const float *a, const float *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
}
static float c[250 * 250], a[250 * 250];
int main(void) {
  // No region: a sample that fell here would give it a job, and move the others' numbers.
  for (volatile int i = 0; i < 250 * 250; i++) a[i] = i % 7;
  fread(a, 1, 16, fopen("../weights", "r"));
  for (volatile int round = 0; round < 4; round++) {
    layer(250, c, a, a + 4 * (round < 0));
    for (volatile int call = 0; call < 125; call++) layer(50, c, a, a);
  }
  printf("%a\n", c[2000]);
})";

using OwnData = Project;

TEST_F(OwnData, ReachANamedServerOnlyOnRequestAndStayInNoFile) {
  const std::string weights = "my<own<data<set<";
  scratch.write("weights", weights);
  write("layers.c", kLayers);
  const auto server = startServer();
  const auto worker = startWorker("node");
  ASSERT_TRUE(awaitWorkers(1));
  const std::string optimize =
      "tunectl optimize --json --trials 1 --budget 1h --run ./a.out "
      "--build 'gcc -O3 -march=native layers.c' ";
  const auto jobsWith = [&](const std::string& flags) {
    const std::string printed = run(optimize + flags);
    EXPECT_THAT(printed, Not(HasSubstr(weights)));
    return Json::parse(printed)["kernels"][0]["jobs"];
  };

  const Json seeded = jobsWith("");
  ASSERT_EQ(seeded.size(), 2) << seeded;
  for (const Json& job : seeded) {
    EXPECT_FALSE(job.contains("captured"));
    EXPECT_THAT(job["why_seeded"].get<std::string>(), HasSubstr("--upload-data"));
  }

  // Ctrl-C comes once job 3 has ended. The same command then goes on from it.
  const auto interrupted = startScript("exec " + optimize + "--upload-data");
  ASSERT_TRUE(awaitJob(4, [](const Json&) { return true; }));
  interrupted->signal(SIGINT);
  EXPECT_EQ(finish(*interrupted).status.code, 130);

  std::vector<int> sizes;
  std::vector<int> reused;
  for (const Json& job : jobsWith("--upload-data")) {
    if (job["reused"] == true) reused.push_back(job["job_id"]);
    EXPECT_EQ(job.value("captured", false), true) << job;
    sizes.push_back(job["sizes"]["n"]);
  }
  EXPECT_THAT(reused, testing::Contains(3));
  EXPECT_THAT(sizes, UnorderedElementsAre(50, 250));
  EXPECT_EQ(run("cd ..; grep -rlF '" + weights + "' ."), "./weights\n");
}

}  // namespace
}  // namespace tunectl
