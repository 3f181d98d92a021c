// Objectives, the user's compiler and the doctor, through the real programs.

#include <csignal>

#include "tests/service/site.h"
#include "tests/support/fake_sysfs.h"

namespace tunectl {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

/// The kernel plays the chip too. The longer its tuned file, the more time it takes and the less
/// energy it adds to the counter. The original is worst in both.
const std::string kSimulatedChip = R"(#include <stdio.h>
#include <unistd.h>
void spend(void);
// tune: size(n=64)
void matmul(int n, double c[n][n], double a[n][n], double b[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j];
  spend();
}
void spend(void) {
  const long lines = __LINE__, isOriginal = lines < 20;
  long energy = 0;
  usleep(isOriginal ? 110000 : lines * 30);
  FILE *counter = fopen(COUNTER, "r+");
  fscanf(counter, "%ld", &energy);
  rewind(counter);
  fprintf(counter, "%ld\n", energy + (isOriginal ? 50000000 : 1000000000 / lines));
  fclose(counter);
}
)";

class Objectives : public Site {
 protected:
  Objectives() { environment["TUNECTL_SYSFS"] = sysfs.path(); }

  std::unique_ptr<Process> joinWorker(Words flags = {}) const {
    const size_t before = json({"workers"})["workers"].size();
    flags.insert(flags.end(), {"--server", serverAddress()});
    std::unique_ptr<Process> worker = start("tune-worker", flags);
    EXPECT_TRUE(eventually([&] { return json({"workers"})["workers"].size() > before; }));
    return worker;
  }

  FakeSysfs sysfs;
};

TEST_F(Objectives, EnergyAndTimePickDifferentWinnersFromOneJob) {
  launcher = {TUNECTL_BIN_DIR "/../tests/without_landlock"};  // Confined, it could write no file.
  sysfs.addZone("intel-rapl:0", "package-0");
  sysfs.setEnergy("intel-rapl:0", 1);
  scratch.write("chip.c", "#define COUNTER \"" + sysfs.path(FakeSysfs::counterOf("intel-rapl:0")) +
                              "\"\n" + kSimulatedChip);
  const Json job = json({"submit", "chip.c", "--objective", "energy", "--trials", "6", "--budget",
                         "1h", "--cc", "gcc -O1"});
  ASSERT_EQ(job["tuned"], true) << job;
  EXPECT_EQ(job["objective"], "energy");
  EXPECT_NEAR(job["baseline"]["joules"], 50, 1);
  EXPECT_EQ(job["best"]["metrics"]["joules"]["source"], "powercap: package-0");
  EXPECT_FALSE(job["unavailable"].contains("joules"));

  const Json fastest = json({"best", "chip.c"});
  const Json frugal = json({"best", "chip.c", "--objective", "energy"});
  EXPECT_EQ(frugal["best"]["recipe"], job["best"]["recipe"]);
  EXPECT_EQ(fastest["best"]["confirmed"], true);
  EXPECT_NE(fastest["best"]["recipe"], frugal["best"]["recipe"]);
  EXPECT_GT(frugal["code"].get<std::string>().size(), fastest["code"].get<std::string>().size());
  EXPECT_LT(frugal["best"]["joules"], fastest["best"]["joules"]);
  EXPECT_EQ(json({"best", "1", "--objective", "time"})["code"], fastest["code"]);
  EXPECT_EQ(json({"best", "1"})["code"], frugal["code"]);
  EXPECT_EQ(tunectl({"best", "chip.c", "--objective", "edp"}).status.code, 0);

  EXPECT_GE(job["front"].size(), 2U);
  EXPECT_THAT(tunectl({"show", "1"}).output,
              ContainsRegex("better in energy.* J at .* W.*for time.*front .* ms and .*J"));
}

TEST_F(Objectives, AMissingMetricExitsTwoWithItsRemedy) {
  const auto expectRefusal = [&](const std::string& command) {
    const ProgramResult result = tunectl({command, "matmul.c", "--objective", "edp"});
    EXPECT_EQ(result.status.code, 2) << command;
    EXPECT_THAT(result.errors, ContainsRegex("no RAPL zones.*sudo modprobe intel_rapl_msr"));
  };
  expectRefusal("submit");
  expectRefusal("best");
  const auto server = startServer();
  json({"submit", "matmul.c", "--objective", "energy", "--detach"});
  const auto worker = joinWorker();
  EXPECT_EQ(tunectl({"watch", "1"}).status.code, 2);
  expectRefusal("submit");
  expectRefusal("best");
}

TEST_F(Objectives, ACounterThatNeverMovesIsNoMeasurement) {
  sysfs.addZone("intel-rapl:0", "package-0");
  sysfs.setEnergy("intel-rapl:0", 1);
  const ProgramResult result = tunectl({"submit", "matmul.c", "--objective", "energy"});
  EXPECT_EQ(result.status.code, 2);
  EXPECT_THAT(result.errors, HasSubstr("did not move"));
}

TEST_F(Objectives, TheDoctorExaminesThisMachineOrEachWorker) {
  sysfs.set("devices/system/cpu/smt/active", "1");
  EXPECT_THAT(tunectl({"doctor"}).output,
              ContainsRegex("joules +no .*siblings +noisy .*smt/control"));
  EXPECT_FALSE(std::filesystem::exists(scratch.path("home"))) << "it needs no server";

  const auto server = startServer();
  const auto worker = joinWorker({"--node", "rack7"});
  EXPECT_THAT(json({"doctor"})["workers"].at(0)["name"].get<std::string>(), HasSubstr("rack7"));
  sysfs.addZone("intel-rapl:0", "package-0");
  sysfs.setEnergy("intel-rapl:0", 1);
  EXPECT_TRUE(
      eventually([&] { return json({"doctor"})["metrics"]["joules"]["available"] == true; }));
}

TEST_F(Objectives, TheUsersCompilerBuildsWhatIsTimed) {
  scratch.write("include/scale.h", "#define SCALE 2\n");
  scratch.write("scaled.c", "#include <scale.h>\n" + kMatmul);
  const Words submit = {"submit", "scaled.c", "-I", "include", "--trials", "2", "--cc"};
  const auto with = [&](const std::string& compiler) {
    Words words = submit;
    words.push_back(compiler);
    return words;
  };
  const auto server = startServer();
  const auto worker = joinWorker({"--allow-cc", "gcc --param=*"});
  for (const char* forbidden :
       {"gcc -O2 -wrapper sh", "sh -O2", "./gcc -O2", "cc -fplugin=x", "cc -Wl,-x", "cc -B."}) {
    const ProgramResult refused = tunectl(with(forbidden));
    EXPECT_EQ(refused.status.code, 2);
    EXPECT_THAT(refused.errors, HasSubstr("it allows 'gcc --param=*'"));
  }
  const ProgramResult broken = tunectl(with("gcc -march=abacus"));
  EXPECT_EQ(broken.status.code, 2);
  EXPECT_THAT(broken.errors, HasSubstr("the original does not compile"));

  worker->signal(SIGSTOP);
  Words detached = with("gcc -O2 --param=max-unroll-times=2");
  detached.emplace_back("--detach");
  const int id = json(detached)["job_id"];
  std::filesystem::remove_all(scratch.path("include"));  // A worker need not see the user's files.
  worker->signal(SIGCONT);
  const Json job = json({"watch", std::to_string(id)});
  EXPECT_EQ(job["cc"], "gcc -O2 --param=max-unroll-times=2");
  EXPECT_THAT(job["checks"].dump(), HasSubstr("as your compiler builds both"));
}

TEST_F(Objectives, TheCompilerComesFromTheBuildWhereItIsAllowed) {
  const Json entry = {{"directory", scratch.path()},
                      {"file", "matmul.c"},
                      {"command", "ccache gcc -Wall -O2 -g -fsplit-loops -o m.o -c matmul.c"}};
  scratch.write("build/compile_commands.json", Json::array({entry}).dump());
  const Words submit = {"submit", "matmul.c", "-p", "build", "--trials", "1", kHurried};
  EXPECT_EQ(json(submit)["cc"], "gcc -O2 -fsplit-loops");

  const ProgramResult threaded = tunectl({"submit", "matmul.c", "-p", "build", "--threads", "2"});
  EXPECT_EQ(threaded.status.code, 2);
  EXPECT_THAT(threaded.errors, HasSubstr("builds this file without OpenMP"));

  const auto server = startServer();
  const auto worker = joinWorker();
  const Json job = json(submit);
  EXPECT_FALSE(job.contains("cc"));
  EXPECT_EQ(job["cc_unavailable"], "gcc -O2 -fsplit-loops");
  EXPECT_THAT(job["warnings"].dump(), HasSubstr("does not allow the compiler"));
  EXPECT_THAT(tunectl({"show", "1"}).output, HasSubstr("Clang, NOT 'gcc -O2 -fsplit-loops'"));

  const auto capable = joinWorker({"--node", "other", "--allow-cc", "gcc -fsplit-loops"});
  EXPECT_EQ(json(submit)["cc"], "gcc -O2 -fsplit-loops") << "though the other worker came first";
}

TEST_F(Objectives, ASharedWorkerBuildsWithTheSystemsCompilerByDefault) {
  scratch.write("halve.c", R"(void halve(int n, double a[n][n]) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) a[i][j] /= 2;
})");
  const auto server = startServer();
  const auto worker = joinWorker();
  const Json job = json({"submit", "halve.c", "--size", "n=1024", "--trials", "1", kHurried});
  EXPECT_EQ(job["cc"], "cc -O3 -march=native") << job;
  const Json own =
      json({"submit", "halve.c", "--size", "n=64", "--trials", "1", "--cc", "", kHurried});
  EXPECT_FALSE(own.contains("cc") || own.contains("cc_unavailable"));
}

TEST_F(Objectives, ACommandThatDoesNotOptimiseEndsAtOnceAndKeepsTheStoredBest) {
  ASSERT_EQ(json({"submit", "matmul.c", "--trials", "1", "--cc", "gcc -O2"})["tuned"], true);
  const Json job = json({"submit", "matmul.c", "--cc", "gcc -g"});
  EXPECT_EQ(job["trials"], 0);
  EXPECT_THAT(job["why_original"].get<std::string>(), HasSubstr("does not optimise"));
  EXPECT_EQ(job["best_job_id"], 1);
}

TEST_F(Objectives, ColdResultsAreStoredApart) {
  EXPECT_EQ(json({"submit", "matmul.c", "--cold", "--trials", "1"})["cold"], true);
  EXPECT_EQ(tunectl({"best", "matmul.c"}).status.code, 3);
  EXPECT_THAT(tunectl({"best", "matmul.c", "--cold"}).output, HasSubstr("matmul.c --cold"));
}

TEST_F(Objectives, AJobWaitsForItsCapableWorkerToReturn) {
  const std::unique_ptr<Process> server = startServer();
  const std::unique_ptr<Process> strict = joinWorker();
  std::unique_ptr<Process> lenient = joinWorker({"--allow-cc", "gcc -fsplit-loops"});
  for (int job = 0; job < 2; ++job)
    json({"submit", "matmul.c", "--cc", "gcc -fsplit-loops", "--budget", "1h", "--detach"});
  lenient.reset();
  ASSERT_TRUE(awaitWorkers(1));
  for (const char* job : {"1", "2"}) {
    EXPECT_THAT(json({"show", job}).value("waiting_for", ""),
                HasSubstr("does not allow its compiler"));
  }
}

}  // namespace
}  // namespace tunectl
