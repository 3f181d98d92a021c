#include "client/optimize/timetable.h"

#include <gtest/gtest.h>

namespace tunectl::client {
namespace {

TEST(Timetable, LeavesOutATrialOfFlagsThatWouldTakeTheTimeToTune) {
  const auto affords = [](double budget, double build) {
    Timetable timetable(budget);
    timetable.plan(build, /*runSeconds=*/0.1);
    return timetable.affordsFlagTrial();
  };
  EXPECT_FALSE(affords(56, 8));
  EXPECT_TRUE(affords(600, 8));
  EXPECT_TRUE(affords(20, 1));
}

}  // namespace
}  // namespace tunectl::client
