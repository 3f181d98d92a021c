#include "jit/timing.h"

#include <gmock/gmock.h>

#include <random>

#include "jit/machine.h"
#include "jit/other_sizes.h"

namespace tunectl::jit {
namespace {

/// How many of 1000 races the candidate wins, on a machine with jitter and occasional long delays.
int winsOf(double candidateSeconds, double originalSeconds) {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> uniform;
  const auto noisy = [&](double seconds) {
    return seconds * (1 + 0.08 * uniform(random) + (uniform(random) < 0.1 ? uniform(random) : 0));
  };
  int wins = 0;
  for (int race = 0; race < 1000; ++race) {
    std::vector<double> candidate;
    std::vector<double> original;
    double spent = 0;
    do {
      spent += candidate.emplace_back(noisy(candidateSeconds));
      spent += original.emplace_back(noisy(originalSeconds));
    } while (wantsAnotherPair(candidate, original, spent));
    wins += winsBeyondNoise(candidate, original) ? 1 : 0;
  }
  return wins;
}

TEST(Timing, NoiseIsNotAWinAndARealGainIs) {
  for (const double seconds : {0.001, 0.1, 2.0}) {
    EXPECT_LE(winsOf(seconds, seconds), 10) << seconds;
    EXPECT_LE(winsOf(1.2 * seconds, seconds), 2) << seconds;
    EXPECT_GE(winsOf(seconds, 3 * seconds), 995) << seconds;
  }
  EXPECT_GE(winsOf(0.01, 0.011), 900);
}

TEST(Timing, OnlyContendersAndShortKernelsRunAgain) {
  const auto again = [](double seconds, double best) {
    return wantsAnotherSample(std::vector{seconds}, seconds, best);
  };
  EXPECT_TRUE(again(0.2, 0.19));
  EXPECT_TRUE(again(0.001, 0.0001));
  EXPECT_FALSE(again(0.2, 0.1));
  EXPECT_FALSE(again(20, 0));
  EXPECT_EQ(typicalSeconds(std::vector{9.0, 2.0, 1.0, 3.0, 4.0}), 2);
}

TEST(OtherSizes, StayWithinTheTunedOnesAndEmptyEachLoop) {
  const ir::Sizes tuned = {{"lda", 1024}, {"n", 1000}, {"steps", 10}};
  EXPECT_EQ(smallSizes(tuned), (ir::Sizes{{"lda", 56}, {"n", 52}, {"steps", 10}}));
  const std::vector<ir::Sizes> all = awkwardSizes(tuned);
  for (const auto& [name, value] : tuned) {
    EXPECT_THAT(all, testing::Each(testing::Contains(testing::Pair(name, testing::Le(value)))));
  }
  EXPECT_THAT(all, testing::Contains(ir::Sizes{{"lda", 7}, {"n", 6}, {"steps", 0}}));
  EXPECT_THAT(awkwardSizes({}), testing::IsEmpty());
}

TEST(Machine, HasAClassThatIsOneWord) {
  const v1::Machine machine = describeMachine();
  EXPECT_THAT(machine.machine_class(), testing::MatchesRegex("[a-z0-9][a-z0-9.-]+"));
  EXPECT_THAT(machine.machine_class(), testing::HasSubstr(machine.isa()));
  EXPECT_GE(machine.cores(), 1);
  EXPECT_GT(machine.memory_bytes(), 0);
}

}  // namespace
}  // namespace tunectl::jit
