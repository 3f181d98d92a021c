#include "tests/gpu/gpu_test.h"
#include "tests/random/campaign.h"

namespace tunectl::random {
namespace {

constexpr int kShares = 8;
constexpr int kNestsInShare = 125;

using RandomKernels = gpu::WithNvrtc<testing::TestWithParam<int>>;

/// One recipe each: of random steps, or one time in four from the search.
TEST_P(RandomKernels, AgreeWithTheirOriginals) {
  Tally tally;
  const uint64_t first = 1000 * GetParam() + 1;
  for (uint64_t seed = first; tally.cases < kNestsInShare && seed < first + 1000; ++seed) {
    const bool isSampled = seed % 4 == 0;
    tally.add(tryNest(
        seed, {.sampledRecipes = isSampled ? 1 : 0,
               .blindRecipes = isSampled ? 0 : 1,
               .onGpu = true,
               .build = {"clang-19", "-O0", "-ffp-contract=off", "-DTUNECTL_AVAILABLE=1"}}));
  }
  for (const Finding& finding : tally.findings) ADD_FAILURE() << describe(finding);
  EXPECT_EQ(tally.cases, kNestsInShare);
  for (const char* kind : {"sync", "share", "stage", "jam"})
    EXPECT_GT(tally.casesByStep[kind], 0) << kind;
}

INSTANTIATE_TEST_SUITE_P(Gpu, RandomKernels, testing::Range(0, kShares));

}  // namespace
}  // namespace tunectl::random
