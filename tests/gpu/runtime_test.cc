// A tuned file in a program of its own: its transfers, and all that can go wrong with a driver.

#include <fmt/core.h>

#include "base/process.h"
#include "compiler/codegen/compiler.h"
#include "compiler/splice/tuned_file.h"
#include "tests/gpu/gpu_test.h"
#include "tests/random/campaign.h"
#include "tests/support/scratch.h"

namespace tunectl::gpu {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

const std::string kSweeps = R"(
void NAME(int steps, int n, double *restrict u, double *restrict v, const double *restrict w,
          double *restrict out) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++) v[i] = (u[i - 1] + u[i + 1]) / w[i];
    for (int i = 1; i < n - 1; i++) u[i] = u[i] - v[i];
  }
  for (int i = 0; i < n; i++) out[i] = u[i] + u[i];
}
)";
const std::string kRecipe =
    "tile(S0: i=32); kernel(S0.i.1, blocks=1, threads=1); kernel(S1.i, blocks=1); "
    "kernel(S2.i, blocks=1)";

const std::string kMain = R"(
#include <dlfcn.h>
#include <fenv.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void *check(void *size) {
  const int n = (int)(long)size;
  double *data = malloc(8 * n * sizeof *data), *same = data + 4 * n;
  for (int i = 0; i < 4 * n; i++) data[i] = same[i] = 1 + i % 7 / 3.0;
  kernel(5, n, data, data + n, data + 2 * n, data + 3 * n);
  original(5, n, same, same + n, same + 2 * n, same + 3 * n);
  if (memcmp(data, same, 4 * n * sizeof *data) != 0) abort();
  free(data);
  return 0;
}

int main(int count, char **words) {
  const char *how = words[count - 1];
  pthread_t threads[8];
  int status = 0;
  #ifdef __ROUNDING_MATH__
  if (!strcmp(how, "upward")) fesetround(FE_UPWARD);
#endif
  check((void *)100);
  #ifndef STATIC
  if (!strcmp(how, "reset"))
    ((int (*)(int))dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuDevicePrimaryCtxReset_v2"))(0);
#endif
  if (!strcmp(how, "twice") || !strcmp(how, "reset")) check((void *)100);
  if (!strcmp(how, "fork")) fork() ? (void)wait(&status) : (check((void *)100), _exit(0));
  for (int round = 0; !strcmp(how, "threads") && round < 4; round++) {
    for (long k = 0; k < 8; k++) pthread_create(&threads[k], 0, check, (void *)(50 + 90 * k));
    for (long k = 0; k < 8; k++) pthread_join(threads[k], 0);
  }
  return status != 0;
}
)";

template <typename Base>
class TunedProgram : public Base {
 protected:
  void build(std::vector<std::string> command = {"gcc", "-O1"}) {
    const auto named = [](const char* name) {
      return std::string(kSweeps).replace(kSweeps.find("NAME"), 4, name);
    };
    const Compiler compiler(random::kernelOf({named("kernel")}));
    const std::string tuned =
        splice::spliced(named("kernel"), compiler.binding(), compiler.lower(kRecipe));
    command.insert(command.end(), {"-Wall", "-Wextra", "-Werror", "-DTUNECTL_TRACE",
                                   scratch.write("a.c", tuned + named("original") + kMain),
                                   "-pthread", "-o", scratch.path("a")});
    const ProgramResult built = runProgram({.arguments = command});
    ASSERT_TRUE(built.status.succeeded()) << built.errors;
  }

  /// What it traces, and then what it prints. It fails on a wrong result.
  std::string run(const std::string& how, const std::map<std::string, std::string>& variables) {
    const ProgramResult result =
        runProgram({.arguments = {scratch.path("a"), how}, .environment = variables});
    EXPECT_TRUE(result.status.succeeded()) << result.status.describe() << result.errors;
    return result.errors + result.output;
  }

  Scratch scratch;
};

using GpuProgram = TunedProgram<WithNvrtc<>>;
using GpuDriver = TunedProgram<WithStandIn<>>;

const std::string kRan = "tunectl: tuned\n";

TEST_F(GpuProgram, BuildsWithPlainCompilersAndServesSeveralThreads) {
  for (const char* compiler : {"gcc", "clang-19"}) {
    build({compiler, "-O2", "-std=gnu99"});
    std::string expected;
    for (int call = 0; call < 33; ++call) expected += kRan;
    EXPECT_EQ(run("threads", {}), expected) << compiler;
  }
}

TEST_F(GpuProgram, LeavesAForkedChildAndOtherRoundingToTheProcessor) {
  build({"gcc", "-O1", "-frounding-math", "-Wl,--no-as-needed", "-lm"});
  EXPECT_THAT(run("fork", {}), testing::AllOf(StartsWith(kRan), HasSubstr("process forked")));
  EXPECT_THAT(run("upward", {}), HasSubstr("does not round as this thread does"));
}

TEST_F(GpuProgram, TouchesNothingThatAResetHasFreed) {
  build({"gcc", "-O1"});
  EXPECT_THAT(run("reset", {}), testing::AllOf(StartsWith(kRan), HasSubstr("tunectl: original")));
}

TEST_F(GpuProgram, LinksStaticallyWithNoWarningAndThenLoadsNoDriver) {
  build({"gcc", "-O1", "-DSTATIC", "-static", "-Wl,--fatal-warnings"});
  EXPECT_THAT(run("once", {}), HasSubstr("it is static"));
}

TEST_F(GpuDriver, MovesEachArrayOnceAndOnlyTheWayThatItIsNeeded) {
  build();
  // In: u, w but for its ends, and the reports. Out: u and v but for their ends, out, the reports.
  EXPECT_EQ(run("once", {{"STAND_IN_COUNTS", "1"}}),
            fmt::format("{}launches 11, up {}, down {}, held 4\n", kRan, 8 * (100 + 98 + 1),
                        8 * (98 + 98 + 100 + 1)));
}

TEST_F(GpuDriver, EachFailureLeavesTheWorkToTheProcessorAndNothingHeld) {
  build();
  const std::vector<std::pair<std::string, std::string>> failures = {
      {"cuInit:1", "there is no GPU"},
      {"cuDeviceGet:1", "there is no GPU"},
      {"cuDevicePrimaryCtxRetain:1", "cannot be used"},
      {"cuCtxPushCurrent_v2:1", "cannot be used"},
      {"cuCtxPushCurrent_v2:2", "cannot be used"},
      {"cuPointerGetAttribute:2", "has been reset"},
      {"cuMemAlloc_v2:2", "the GPU has too little memory"},
      {"cuStreamCreate:1", "cannot be used"},
      {"cuMemAlloc_v2:1", "the GPU has too little memory"},
      {"cuMemAllocHost_v2:1", "too little memory for transfers"},
      {"cuModuleLoadData:1", "cannot take these kernels"},
      {"cuModuleGetFunction:3", "cannot take these kernels"},
      {"cuMemcpyHtoDAsync_v2:2", "a transfer to the GPU failed"},
      {"cuLaunchKernel:1", "did not start"},
      {"cuLaunchKernel:11", "did not start"},
      {"cuStreamSynchronize:1", "a kernel failed"},
      {"cuStreamSynchronize:3", "a kernel failed"},
      {"cuMemcpyDtoHAsync_v2:1", "a transfer from the GPU failed"},
      {"cuMemcpyDtoHAsync_v2:4", "a transfer from the GPU failed"}};
  // One byte is held for good, once the driver has started.
  for (const auto& [failure, reason] : failures) {
    EXPECT_THAT(run("once", {{"STAND_IN_FAILS", failure}, {"STAND_IN_COUNTS", "1"}}),
                testing::AllOf(HasSubstr(reason), testing::ContainsRegex("held [01]"),
                               Not(HasSubstr(kRan))))
        << failure;
  }
  EXPECT_THAT(run("twice", {{"STAND_IN_FAILS", "cuMemAlloc_v2:2"}}), testing::EndsWith(kRan));
}

TEST_F(GpuDriver, NeedNotBeInstalled) {
  if (CudaLibrary::driver()) GTEST_SKIP() << "this machine has one";
  build();
  EXPECT_THAT(run("once", {{"LD_LIBRARY_PATH", ""}}), HasSubstr("there is no driver for a GPU"));
}

}  // namespace
}  // namespace tunectl::gpu
