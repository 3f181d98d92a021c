#include "server/tuning/pace.h"

#include <gtest/gtest.h>

namespace tunectl::server {
namespace {

/// The time of a trial on the job's scale, where its rival is the fastest so far.
double corrected(Pace& pace, double seconds, double rivalSeconds, std::optional<double> leader) {
  v1::RunReply ran;
  ran.mutable_measurement()->set_seconds(seconds);
  ran.mutable_rival()->set_seconds(rivalSeconds);
  return seconds * pace.driftOf(ran, leader, leader);
}

TEST(Pace, ARealGainCountsInFull) {
  Pace pace;
  EXPECT_DOUBLE_EQ(corrected(pace, 4, 0, std::nullopt), 4);
  EXPECT_DOUBLE_EQ(corrected(pace, 1, 4, 4), 1);
}

TEST(Pace, OnASlowedMachineTheRivalDecidesWhoLeads) {
  Pace pace;
  corrected(pace, 1, 0, std::nullopt);
  EXPECT_DOUBLE_EQ(corrected(pace, 3, 2, 1), 1.5);
  EXPECT_LT(corrected(pace, 1.8, 2, 1), 1);
}

TEST(Pace, InterruptedRivalsDoNotMultiplyIntoAGain) {
  Pace pace;
  double leader = corrected(pace, 2, 0, std::nullopt);
  for (int trial = 0; trial < 10; ++trial) leader = corrected(pace, 2, 8, leader);
  EXPECT_GT(leader, 1.6);
}

}  // namespace
}  // namespace tunectl::server
