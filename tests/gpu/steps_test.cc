// The steps for a GPU: what they compute, and what they refuse.

#include <regex>
#include "tests/compiler/outcome.h"
#include "tests/compiler/small_nests.h"
#include "tests/gpu/gpu_test.h"

namespace tunectl::outcome {
namespace {

using GpuSteps = gpu::WithNvrtc<>;
using testing::HasSubstr;

const std::string kBlocks = "tile(S0: i=4, j=8); ";
const std::string kSpread = "kernel(S0.i.1, blocks=2, threads=2)";
const std::string kSumInTiles = kBlocks + "tile(S0: k=5); ";
const random::Nest kDiagonals = nest(kGrid + "a[i][j] = a[i][j - 1] - a[i - 1][j];");
const std::string kByDiagonals =
    "tile(S0: i=8, j=8); skew(S0.i.1, j.1); skew(S0.j, i); kernel(S0.j.1, blocks=1, threads=1)";

void expectRefusal(const random::Nest& kernel, const std::string& recipe,
                   const std::string& cause) {
  EXPECT_THAT(refusalOf(kernel, recipe), HasSubstr(cause)) << recipe;
}

TEST_F(GpuSteps, AProductKeepsItsBitsInSharedMemoryAndRegisters) {
  const std::string shares = "; share(a, at=S0.k.1); share(b, at=S0.k.1)";
  EXPECT_EQ(faultsOf(kProduct, {"kernel(S0.i)", "kernel(S0.i, blocks=2)", kBlocks + kSpread,
                                kSumInTiles + kSpread + shares,
                                kSumInTiles + "jam(S0.i, 2); jam(S0.j, 4); " + kSpread + shares +
                                    "; stage(c, at=S0.j)"}),
            "");
}

TEST_F(GpuSteps, BarriersOrderWhatThreadsPassToEachOther) {
  expectRefusal(kDiagonals, kByDiagonals, "dependence");
  EXPECT_EQ(faultsOf(kDiagonals, {kByDiagonals + "; sync(S0.j)"}), "");
}

TEST_F(GpuSteps, NoBarrierOrdersBlocks) {
  expectRefusal(kDiagonals, kBlocks + kSpread + "; sync(S0.j)", "dependence");
  expectRefusal(kDiagonals, "kernel(S0.i, blocks=1)", "dependence");
  EXPECT_EQ(refusalOf(kDiagonals, "kernel(S0.i)"), "");
}

TEST_F(GpuSteps, ASharedCopyMustNotMissAnotherThreadsResult) {
  EXPECT_NE(refusalOf(kDiagonals, kByDiagonals + "; sync(S0.j); share(a, at=S0.i)"), "");
  EXPECT_NE(refusalOf(kDiagonals, kByDiagonals + "; sync(S0.j); stage(a, at=S0.i)"), "");
}

TEST_F(GpuSteps, TheHostAndTheDeviceTakeTurnsAtAnArray) {
  const random::Nest sweeps = nest("for (int t = 0; t < steps; t++) {" + kRows + "x[i] += y[i];" +
                                   kRows + "y[i] = y[i - 1] * x[i]; }");
  EXPECT_EQ(faultsOf(sweeps, {"kernel(S0.i, blocks=1)", "kernel(S1.i)",
                              "kernel(S0.i, blocks=1); kernel(S1.i)"}),
            "");
}

TEST_F(GpuSteps, StrictLeavesOnTheProcessorWhatWouldHaveOtherBits) {
  const auto of = [](const std::string& value) { return nest(kRows + "x[i] = " + value + ";"); };
  const std::string recipe = "kernel(S0.i, blocks=1)";
  expectRefusal(of("__builtin_exp(y[i])"), recipe, "calls exp, which has other bits on a GPU");
  EXPECT_EQ(refusalOf(relaxed(of("__builtin_exp(y[i])")), recipe), "");
  expectRefusal(relaxed(of("y[i] * 1.1L")), recipe, "computes with long double");
  EXPECT_EQ(faultsOf(of("__builtin_sqrt(y[i]) / __builtin_fmax(a[i][i], 0.0)"), {recipe}), "");
}

TEST_F(GpuSteps, LeaveToTheProcessorACallWhoseResultOnlyThatKnows) {
  const auto traceOn = [](const std::string& type, const std::string& value,
                          const std::vector<std::string>& inputs) {
    std::string calls = type + " a[1]; float b[1];";
    for (const std::string& input : inputs) calls += "b[0] = " + input + "; kernel(1, a, b);";
    const std::string trace = traceOf("void kernel(int n, " + type + " *a, float *b) {\n" +
                                          "for (int i = 0; i < n; i++) a[i] = " + value + ";\n}\n",
                                      "kernel(S0.i, blocks=1)", calls);
    return std::regex_replace(trace, std::regex("tunectl: (tuned|original: the GPU met).*\n"),
                              "$1;");
  };
  const std::string twiceThenNot = "tuned;tuned;original: the GPU met;original: the GPU met;";
  EXPECT_EQ(traceOn("unsigned char", "b[i]", {"-0.9", "255.9", "-1", "256"}), twiceThenNot);
  EXPECT_EQ(traceOn("int", "b[i]", {"-0x1p31", "2e9", "0x1p31", "__builtin_nanf(\"\")"}),
            twiceThenNot);
  EXPECT_EQ(
      traceOn("unsigned long", "b[i] + __builtin_isinf_sign(b[i])", {"0", "1e19", "0x1p64", "-2"}),
      twiceThenNot);
  EXPECT_EQ(
      traceOn("float", "__builtin_copysignf(1, b[i] - b[i])", {"1", "-1", "1 / 0.", "-1 / 0."}),
      twiceThenNot);
}

TEST_F(GpuSteps, RefuseWhatADeviceCannotDo) {
  expectRefusal(kProduct, "kernel(S0.i, threads=1)", "tile their loops first");
  expectRefusal(kProduct, "tile(S0: i=64, j=32); " + kSpread, "would have 2048 threads");
  expectRefusal(kProduct, "kernel(S0.i); kernel(S0.j)", "S0 is in a kernel already");
  expectRefusal(kProduct, "jam(S0.i, 2); kernel(S0)", "part of a register tile");
  expectRefusal(kProduct, "vector(S0.j, 4); kernel(S0.i)", "has a step for processors");
  expectRefusal(kProduct, "sync(S0.k)", "it needs a kernel's last loop over threads");
  expectRefusal(kProduct, kBlocks + kSpread + "; share(a, at=S0.j)", "more than shared memory");
  expectRefusal(kProduct, kBlocks + "tile(S0: k=2000); " + kSpread + "; share(b, at=S0.k.1)",
                "bytes of shared memory, and the limit is 49152");
  expectRefusal(kTranspose, kBlocks + kSpread + "; share(a, at=S0.j)", "read no such element");
  expectRefusal(kProduct, kBlocks + "tile(S0: k=600); " + kSpread + "; stage(a, at=S0.k.1)",
                "too large for it to hold");
  expectRefusal(nest(kRows + "x[i] = y[(int)a[0][i]];"), "kernel(S0.i)", "as data choose");
}

}  // namespace
}  // namespace tunectl::outcome
