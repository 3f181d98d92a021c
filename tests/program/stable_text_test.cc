#include "client/optimize/stable_text.h"

#include <gmock/gmock.h>

#include <cmath>

#include "client/optimize/gain.h"

namespace tunectl::client {
namespace {

using testing::ElementsAre;

StableText learnt(const std::vector<std::string>& samples) {
  StableText text;
  for (const std::string& sample : samples) text.learn(sample);
  return text;
}

TEST(StableText, LeavesOutOnlyTheFieldsThatVary) {
  const StableText text =
      learnt({"step 1: loss 4.5 (took 12 ms)\nsum=7\n", "step 1: loss 4.5 (took  9 ms)\nsum=7\n"});
  EXPECT_THAT(text.leftOut(), ElementsAre("* in `step 1: loss 4.5 (took * ms)`"));
  EXPECT_EQ(text.differenceOf("step 1: loss 4.5 (took 100 ms)\nsum=7\n"), std::nullopt);
  EXPECT_NE(text.differenceOf("step 1: loss 4.6 (took 12 ms)\nsum=7\n"), std::nullopt);
  EXPECT_EQ(text.differenceOf("step 1: loss 4.5 (took 1 ms)\nsum=8\n"),
            "`sum=8` in place of `sum=7`");
  EXPECT_NE(text.differenceOf("step 1: loss 4.5 (took 1 ms)\nsum=7"), std::nullopt);
  EXPECT_NE(text.differenceOf("step 1: loss 4.5 (took 1 ms)\nsum=7\nmore\n"), std::nullopt);
}

TEST(StableText, ShowsARunOfBlanksAsOneSpace) {
  EXPECT_THAT(learnt({"  Time:\t\t1.2  s\r\n", "  Time:\t\t1.3  s\r\n"}).leftOut(),
              ElementsAre("* in `Time: * s`"));
}

TEST(StableText, TellsATimeFromAResultThatLooksLikeIt) {
  const StableText text = learnt({"1.25\n0.52\n", "1.25\n0.61\n"});
  EXPECT_EQ(text.differenceOf("1.25\n0.07\n"), std::nullopt);
  EXPECT_NE(text.differenceOf("1.26\n0.52\n"), std::nullopt);
}

TEST(StableText, PassesOverLinesWhoseNumberOrOrderVaries) {
  const StableText progress = learnt({"at 10%\nsum 7\nat 90%\n", "at 50%\nsum 7\n"});
  EXPECT_THAT(progress.leftOut(), ElementsAre("lines like `at *`"));
  EXPECT_EQ(progress.differenceOf("sum 7\n"), std::nullopt);
  EXPECT_NE(progress.differenceOf("sum 8\n"), std::nullopt);

  const StableText ranks =
      learnt({"rank 0: 5\nrank 1: 6\nrank 2: 7\n", "rank 1: 6\nrank 0: 5\nrank 2: 7\n"});
  EXPECT_THAT(ranks.leftOut(), ElementsAre("the order of the lines"));
  EXPECT_EQ(ranks.differenceOf("rank 2: 7\nrank 1: 6\nrank 0: 5\n"), std::nullopt);
  EXPECT_NE(ranks.differenceOf("rank 0: 6\nrank 1: 5\nrank 2: 7\n"), std::nullopt);
}

TEST(StableText, HasNoSubstanceInTheWordsAroundATime) {
  EXPECT_FALSE(learnt({"", ""}).hasSubstance());
  EXPECT_FALSE(learnt({"---\nTime: 1.2 s\n", "---\nTime: 1.3 s\n"}).hasSubstance());
  EXPECT_TRUE(learnt({"sum 7 in 1.2 s\n", "sum 7 in 1.3 s\n"}).hasSubstance());
  EXPECT_TRUE(learnt({"passed\n1.2 s\n", "passed\n1.3 s\n"}).hasSubstance());
}

TEST(StableText, HasNoSubstanceInABannerBesideTimings) {
  const auto hasSubstance = [](const std::string& steady) {
    return learnt({steady + "\ntime 1.2 s\n", steady + "\ntime 1.3 s\n"}).hasSubstance();
  };
  for (const char* banner : {"Heat solver\ndone", "3D solver v1.2 for x86_64", "GPT-2, version 4.1",
                             "solver 1.4.2", "Copyright (C) 2019 The lab"})
    EXPECT_FALSE(hasSubstance(banner)) << banner;
  for (const char* result : {"Solver\nn = 200", "grid 64x64", "checksum ab12cd34", "sum:7",
                             "residual -1e-9", "Solver\nPASSED", "0x1.8p+3"})
    EXPECT_TRUE(hasSubstance(result)) << result;
  EXPECT_TRUE(hasSubstance(std::string(3000, 'g')));

  const auto speeds = [](const std::string& time) {
    return "10 evals, " + time + " Seconds\nSpeed: " + time + " sec/eval\nSpeed: " + time + " Hz\n";
  };
  EXPECT_TRUE(learnt({speeds("1.5"), speeds("1.7")}).hasSubstance());
}

TEST(StableText, HasNoSubstanceInABannerWhereTheResultVaries) {
  const auto hasSubstance = [](const std::string& before, const std::string& after) {
    return learnt({before + "81.3" + after, before + "17.9" + after}).hasSubstance();
  };
  EXPECT_FALSE(hasSubstance("Solver\nchecksum ", "\ndone\n"));
  EXPECT_FALSE(hasSubstance("Solver 1.2, n = 100000\nstep 3 checksum ", "\ntime 0.00 s\n"));
  EXPECT_FALSE(hasSubstance("Solver\ntook 2 s, checksum ", "\n"));
  EXPECT_TRUE(hasSubstance("Verification = SUCCESSFUL\nTime in seconds = ", "\n"));
  EXPECT_TRUE(hasSubstance("Verification = SUCCESSFUL\nkernel ", "\n"));
  EXPECT_TRUE(hasSubstance("0 paths\nMop/s total = ", "\n"));
  EXPECT_TRUE(hasSubstance("load ", "\nsum 7\n"));
  EXPECT_TRUE(hasSubstance("norm 1.23456e-3\nkernel ", "\n"));
  EXPECT_TRUE(learnt({"Thu Dec 31 10:57:42 UTC 2026\n7\n", "Wed Nov 26 05:40:19 UTC 2025\n7\n"})
                  .hasSubstance());
}

TEST(StableText, ComparesTheEndsOfLinesWhoseNumberVaries) {
  const StableText solver = learnt(
      {"iter 120 residual 3e-4 1 s\niter 250 residual 1e-6 2 s\niter 400 residual 2e-9 3 s\n",
       "iter 330 residual 7e-8 1 s\niter 400 residual 2e-9 1.2 s\n"});
  EXPECT_TRUE(solver.hasSubstance());
  EXPECT_EQ(solver.differenceOf("iter 400 residual 2e-9 0.4 s\n"), std::nullopt);
  EXPECT_NE(solver.differenceOf("iter 400 residual 5e-9 0.4 s\n"), std::nullopt);
  EXPECT_EQ(solver.differenceOf(""), "fewer lines");

  const StableText column = learnt({"1\n2\n50\n60\n3\n", "1\n2\n70\n3\n"});
  EXPECT_THAT(column.leftOut(), ElementsAre("lines like `*`, but for the first 2 and the last 1"));
  EXPECT_EQ(column.differenceOf("1\n2\n3\n"), std::nullopt);
  EXPECT_EQ(column.differenceOf("1\n9\n70\n3\n"), "`9` in place of `2`");

  EXPECT_EQ(learnt({"busy\nbusy\nbusy\n7\n", "busy\nbusy\n7\n"}).differenceOf("7\n"), std::nullopt);
}

TEST(StableText, KeepsFewSamplesAndForgetsNothingThatVaried) {
  const auto withOneChanged = [](int changed) {
    std::string text;
    for (int k = 0; k < 30; ++k)
      text += "x" + std::to_string(100 + k) + (k == changed ? " 1\n" : " 0\n");
    return text;
  };
  StableText text;
  for (int k = -1; k < 20; ++k) text.learn(withOneChanged(k));
  EXPECT_EQ(text.samplesKept(), 4);
  for (int k = 0; k < 30; ++k)
    EXPECT_EQ(text.differenceOf(withOneChanged(k)).has_value(), k >= 20) << k;
}

TEST(StableText, AllowsAToleranceOnlyInNumbers) {
  const StableText text = learnt({"norm:1.0000e-3J ok\n"});
  EXPECT_NE(text.differenceOf("norm:1.0001e-3J ok\n"), std::nullopt);
  EXPECT_EQ(text.differenceOf("norm:1.0001e-3J ok\n", 1e-3), std::nullopt);
  for (const char* other :
       {"norm:1.01e-3J ok\n", "norm:1.0000e-3K ok\n", "norm:nanJ ok\n", "norm:1.0000e-3J no\n"})
    EXPECT_NE(text.differenceOf(other, 1e-3), std::nullopt) << other;
}

TEST(Gain, IsProvenOnlyWhereItsIntervalLiesAboveOne) {
  Gain gain;
  gain.add(4, 1);
  EXPECT_FALSE(gain.isProven());
  gain.add(4, 4);
  EXPECT_DOUBLE_EQ(gain.ratio(), 2);
  EXPECT_NEAR(gain.interval()->second, 2 * std::pow(2, 12.706), 1e-6);
  EXPECT_FALSE(gain.isProven());
  for (int k = 0; k < 6; ++k) gain.add(4, 2);
  EXPECT_TRUE(gain.isProven());
}

}  // namespace
}  // namespace tunectl::client
