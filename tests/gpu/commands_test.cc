// `--target cuda` through the real programs.

#include <cmath>
#include <filesystem>
#include <regex>
#include <thread>

#include "tests/gpu/gpu_test.h"
#include "tests/service/site.h"
#include "tests/support/fake_sysfs.h"

namespace tunectl::gpu {
namespace {

namespace fs = std::filesystem;
using testing::ContainsRegex;
using testing::HasSubstr;

Words benchKernels() {
  Words names;
  for (const auto& entry : fs::directory_iterator(TUNECTL_SOURCE_DIR "/bench/kernels"))
    names.push_back(entry.path().stem());
  std::ranges::sort(names);
  return names;
}

/// Sizes at which the stand-in is quick, and that no tile divides.
Words smallSizesOf(const Json& kernel) {
  constexpr double kInstances = 1e5;
  const std::string outline = kernel["outline"];
  std::istringstream lines(outline);
  int64_t depth = 1;
  for (std::string line; std::getline(lines, line);)
    depth = std::max<int64_t>(depth, 1 + std::ranges::count(line, ','));
  const int64_t most = std::llround(std::pow(kInstances, 1.0 / static_cast<double>(depth))) | 1;
  Words flags;
  for (const auto& [name, value] : kernel["sizes"].items())
    flags.push_back("--size=" + name + '=' + std::to_string(std::min(value.get<int64_t>(), most)));
  return flags;
}

class BenchKernels : public WithNvrtc<Site>, public testing::WithParamInterface<std::string> {};

TEST_P(BenchKernels, HaveCandidatesThatKeepTheirBits) {
  const std::string file = TUNECTL_SOURCE_DIR "/bench/kernels/" + GetParam() + ".c";
  const Json best = json({"candidates", file, "--target=cuda", "--top=2"});
  const Json drawn = json({"candidates", file, "--target=cuda", "--sample=1"});
  Words command = {"compare", file, "--rounds=1", "--cc=gcc -O1 -ffp-contract=off"};
  if (!isReal()) std::ranges::copy(smallSizesOf(best["kernels"][0]), std::back_inserter(command));
  for (const Json& listed : {best, drawn}) {
    for (const Json& candidate : listed["candidates"]) {
      EXPECT_THAT(candidate["recipe"].get<std::string>(), HasSubstr("kernel("));
      command.push_back("--recipe=" + candidate["recipe"].get<std::string>());
    }
  }
  const ProgramResult result = tunectl(command);
  EXPECT_TRUE(result.status.succeeded()) << result.errors << result.output;
  EXPECT_THAT(result.output, ContainsRegex("same bits.*same bits.*same bits"));
}

INSTANTIATE_TEST_SUITE_P(Gpu, BenchKernels, testing::ValuesIn(benchKernels()),
                         [](const auto& each) { return each.param; });

using GpuCommands = WithNvrtc<Site>;
using GpuWorker = WithStandIn<Site>;

const Words kSubmit = {"submit", "matmul.c", "--size=n=40", "--target=cuda", "--trials=4"};

TEST_F(GpuCommands, AProductGetsTilesInSharedMemoryAndRegistersAlsoInsideAnotherLoop) {
  for (const char* file : {"matmul.c", TUNECTL_SOURCE_DIR "/bench/gpu/product.c"}) {
    const std::string recipe = json({"candidates", file, "--size=n=4096", "--target=cuda",
                                     "--top=1"})["candidates"][0]["recipe"];
    EXPECT_THAT(recipe,
                ContainsRegex("jam.S0.i, 8.; jam.S0.j, 8.; kernel.S0.i.1, blocks=2, threads=2"
                              ".; share.a, at=S0.k.1.; share.b, at=S0.k.1.; stage.c"));
  }
}

TEST_F(GpuCommands, ASmallJobIsTimedOnBothSidesAndStaysOnTheProcessor) {
  const Json job = json(kSubmit);
  EXPECT_EQ(job["target"], "cuda");
  const Json& sides = job["gpu"];
  EXPECT_THAT(sides["recipe"].get<std::string>(), HasSubstr("kernel(")) << job;
  EXPECT_THAT(job["best"]["recipe"].get<std::string>(), Not(HasSubstr("kernel(")));
  EXPECT_THAT(tunectl({"show", "1"}).output, ContainsRegex("gpu .* with transfers, against"));
  // Its result is not one for builds that did not ask for a GPU.
  EXPECT_NE(tunectl({"best", "matmul.c", "--size=n=40"}).status.code, 0);
  EXPECT_EQ(tunectl({"best", "matmul.c", "--size=n=40", "--target=cuda"}).status.code, 0);
}

TEST_F(GpuWorker, IsDescribedByTheDoctor) {
  const Json found = json({"doctor"});
  EXPECT_EQ(found["machine"]["gpu"], "Stand-in") << found;
  for (const char* part : {"device", "compiler", "gpu_joules"})
    EXPECT_EQ(found["gpu"][part]["available"], true) << part;
}

TEST_F(GpuWorker, GoesOnAfterAFaultOnTheDevice) {
  // A runner gets none of the worker's variables.
  std::string text = "#include <stdlib.h>\n" + kMatmul;
  text.insert(text.find("  for"), "  setenv(\"STAND_IN_FAILS\", \"cuStreamSynchronize:1\", 1);\n");
  scratch.write("matmul.c", text);

  const Json job = json(kSubmit);
  EXPECT_EQ(job["tuned"], true) << job;
  EXPECT_THAT(tunectl({"export", "1", "--json"}).output, HasSubstr("a kernel failed on the GPU"));
  EXPECT_THAT(tunectl({"show", "1"}).output, HasSubstr("no form ran to its end on it"));
}

/// It plays a processor that is slower than the stand-in.
const std::string kSlowOnProcessor = R"(#include <unistd.h>
void spend(void);
// tune: size(n=32)
void matmul(int n, double c[n][n], double a[n][n], double b[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j];
  spend();
}
void spend(void) {
#ifndef TUNECTL_HAS_CUDA
  usleep(150000);
#endif
}
)";

TEST_F(GpuWorker, ConfirmsAWinnerThatBuildsThenTake) {
  scratch.write("matmul.c", kSlowOnProcessor);
  scratch.write("main.c",
                "void matmul(int, void *, void *, void *);\n"
                "double m[3][32][32];\nint main(void) { matmul(32, m[0], m[1], m[2]); }\n");
  const Json job = json({"submit", "matmul.c", "--target=cuda", "--trials=3", "--budget=1h"});
  EXPECT_THAT(job["best"]["recipe"].get<std::string>(), HasSubstr("kernel(")) << job;
  EXPECT_EQ(job["best"]["confirmed"], true);
  json({"lock", "matmul.c", "--target=cuda"});
  const ProgramResult built = tunectl({"build", "--frozen", "--", "sh", "-c",
                                       "cc -O3 -march=native -DTUNECTL_TRACE matmul.c main.c"});
  ASSERT_TRUE(built.status.succeeded()) << built.errors;
  environment["STAND_IN_COUNTS"] = "1";
  const ProgramResult ran = finish(*startProgram({scratch.path("a.out")}));
  EXPECT_EQ(ran.errors, "tunectl: tuned\n");
  EXPECT_THAT(ran.output, testing::StartsWith("launches 1,"));
}

TEST_F(GpuWorker, AddsItsEnergyToTheProcessors) {
  const FakeSysfs sysfs;
  sysfs.addZone("intel-rapl:0", "package-0");
  environment["TUNECTL_SYSFS"] = sysfs.path();
  const std::jthread processor([&](const std::stop_token& stop) {
    for (uint64_t microjoules = 1; !stop.stop_requested(); ++microjoules) {
      sysfs.setEnergy("intel-rapl:0", microjoules);
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
  });
  const Json job = json({"submit", "matmul.c", "--size=n=40", "--target=cuda", "--objective=energy",
                         "--trials=1", kHurried});
  const Json& measured = job["baseline"];
  EXPECT_EQ(measured["metrics"]["joules"]["source"], "powercap: package-0; NVML") << job;
  EXPECT_GT(measured["gpu_joules"], 0);
  EXPECT_GE(measured["joules"], measured["gpu_joules"]);
}

TEST_F(GpuWorker, AloneTakesJobsForAGpu) {
  if (CudaLibrary::driver()) GTEST_SKIP() << "this machine has a driver";
  const std::string withDriver = std::getenv("LD_LIBRARY_PATH");
  environment["LD_LIBRARY_PATH"] = "";
  const auto server = startServer();
  const auto plain = startWorker("plain");
  ASSERT_TRUE(awaitWorkers(1));
  const ProgramResult refused = tunectl(kSubmit);
  EXPECT_EQ(refused.status.code, 2);
  EXPECT_THAT(refused.errors, HasSubstr("there is no NVIDIA driver"));

  environment["LD_LIBRARY_PATH"] = withDriver;
  const auto fitted = startWorker("fitted");
  ASSERT_TRUE(awaitWorkers(2));
  const Json job = json(kSubmit);
  EXPECT_THAT(job["confirmed_by"]["worker"].get<std::string>(), HasSubstr("fitted")) << job;
}

}  // namespace
}  // namespace tunectl::gpu
