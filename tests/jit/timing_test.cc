#include "jit/run/timing.h"

#include <gmock/gmock.h>

#include <random>

#include "jit/data/other_sizes.h"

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
    } while (wantsAnotherPair(candidate, original, spent, 0.6));
    wins += isProvenGain(candidate, original) ? 1 : 0;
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

/// Each call may wait for a processor, for far longer than the candidate takes.
TEST(Timing, ALargeGainIsProvenOnABusyMachine) {
  std::mt19937_64 random(1);
  std::exponential_distribution<> wait(1 / 0.4);
  const auto winsAgainst = [&](double originalSeconds) {
    const auto delayed = [&](double seconds) {
      return seconds + (random() % 2 ? wait(random) : 0);
    };
    int wins = 0;
    for (int race = 0; race < 1000; ++race) {
      std::vector<double> candidate;
      std::vector<double> original;
      double spent = 0;
      do {
        spent += candidate.emplace_back(delayed(0.02));
        spent += original.emplace_back(delayed(originalSeconds));
      } while (wantsAnotherPair(candidate, original, spent, 0.3));
      wins += isProvenGain(candidate, original) ? 1 : 0;
    }
    return wins;
  };
  EXPECT_GE(winsAgainst(0.3), 950);
  EXPECT_LE(winsAgainst(0.02), 50);
}

TEST(Timing, AGainWhoseIntervalHoldsOneIsMeasuredOnAndNotServed) {
  std::vector<double> candidate(12, 0.8);
  std::vector<double> original(12, 1);
  candidate[0] = 4;
  original[0] = 5;
  ASSERT_TRUE(winsBeyondNoise(candidate, original));
  ASSERT_LT(gainInterval(candidate, original).value_or(Interval{1, 1}).low, 1);
  EXPECT_FALSE(isProvenGain(candidate, original));
  EXPECT_FALSE(wantsAnotherPair(candidate, original, 5, 1)) << "its time is up";
  while (wantsAnotherPair(candidate, original, 1, 1)) {
    candidate.push_back(0.8);
    original.push_back(1);
  }
  EXPECT_TRUE(isProvenGain(candidate, original));
}

TEST(Timing, OneLostPairOfAFewDoesNotHideAPlainGain) {
  std::vector<double> candidate(10, 0.75);
  const std::vector<double> original(10, 1);
  candidate[3] = 1.01;
  EXPECT_TRUE(isProvenGain(candidate, original));
  candidate[4] = candidate[5] = candidate[6] = 1.3;
  EXPECT_FALSE(isProvenGain(candidate, original));
}

TEST(Timing, AGainThatLosesManyPairsIsMeasuredUntilItIsProven) {
  std::vector<double> candidate;
  std::vector<double> original;
  do {
    candidate.push_back(candidate.size() % 3 == 0 ? 1.3 : 0.89);
    original.push_back(1);
  } while (wantsAnotherPair(candidate, original, 1, 1));
  EXPECT_GT(candidate.size(), 41U);
  EXPECT_TRUE(isProvenGain(candidate, original));
}

TEST(Timing, OnlyCloseCandidatesAreRacedAtLength) {
  const auto turnsOf = [](double seconds, double leaderSeconds) {
    std::vector<double> candidate;
    std::vector<double> leader;
    double spent = 0;
    do {
      spent += candidate.emplace_back(seconds) + leader.emplace_back(leaderSeconds);
    } while (wantsAnotherTurn(candidate, leader, spent));
    return candidate.size();
  };
  EXPECT_EQ(turnsOf(0.001, 0.001), 10U);
  EXPECT_EQ(turnsOf(0.002, 0.001), 2U);
  EXPECT_EQ(turnsOf(0.24, 0.2), 1U);
  EXPECT_GT(turnsOf(0.0198, 0.02), turnsOf(0.0202, 0.02)) << "a new leader must prove more";
  EXPECT_FALSE(isWorthRacing(0.4, 0.2));
  EXPECT_TRUE(isWorthRacing(3, 4));
  EXPECT_FALSE(isWorthRacing(0.5, 4)) << "a slow leader is not run again to lose plainly";
  EXPECT_EQ(typical(std::vector{9.0, 2.0, 1.0, 3.0, 4.0}), 2);
}

TEST(Timing, TheIntervalHoldsTheTrueGainNineteenTimesInTwenty) {
  std::mt19937_64 random(1);
  std::lognormal_distribution<> noise(0, 0.1);
  for (const size_t pairs : {2, 3, 6, 30}) {
    int held = 0;
    for (int race = 0; race < 1000; ++race) {
      std::vector<double> candidate;
      std::vector<double> original;
      while (candidate.size() < pairs) {
        candidate.push_back(noise(random));
        original.push_back(3 * noise(random));
      }
      const Interval interval = gainInterval(candidate, original).value();
      held += interval.low <= 3 && 3 <= interval.high ? 1 : 0;
    }
    EXPECT_THAT(held, testing::AllOf(testing::Ge(925), testing::Le(995))) << pairs;
  }
  EXPECT_FALSE(gainInterval(std::vector{1.0}, std::vector{2.0}));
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

}  // namespace
}  // namespace tunectl::jit
