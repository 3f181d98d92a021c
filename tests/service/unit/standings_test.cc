#include "server/standings.h"

#include <gtest/gtest.h>

namespace tunectl::server {
namespace {

constexpr Standings::Presence kWaiting = {.stakeSeconds = 10};
constexpr Standings::Presence kBusy = {.busyWorkers = 1, .stakeSeconds = 10};

TEST(Standings, CountEachWorkersTime) {
  Standings standings;
  standings.pass(3, {{"ada", {.busyWorkers = 2}}, {"bo", kBusy}, {"cy", kWaiting}});
  EXPECT_EQ(standings.of("ada") - standings.of("cy"), 6);
  EXPECT_EQ(standings.of("bo") - standings.of("cy"), 3);
}

TEST(Standings, NobodySavesTimeUpOrOwesItForLong) {
  Standings standings;
  standings.pass(1, {{"away", kBusy}});
  standings.pass(86'400, {{"ada", kBusy}, {"unservable", kWaiting}});
  EXPECT_EQ(standings.of("ada") - standings.of("away"), 15);
  EXPECT_EQ(standings.of("ada") - standings.of("newcomer"), 15);
  EXPECT_EQ(standings.of("ada") - standings.of("unservable"), 25);
  standings.pass(1, {});
  EXPECT_EQ(standings.of("ada"), standings.of("newcomer"));
}

TEST(Standings, AnotherJobDoesNotWipeOutTimeThatWasUsed) {
  Standings standings;
  standings.pass(12, {{"ada", kBusy}, {"bo", kWaiting}});
  standings.pass(2, {{"bo", kBusy}});
  EXPECT_EQ(standings.of("ada") - standings.of("bo"), 10);
}

TEST(Standings, ALongTaskEarnsALongTurnThatKeepsNoNewcomerOut) {
  Standings standings;
  standings.pass(500, {{"ada", kBusy}, {"slow", {.stakeSeconds = 400}}});
  standings.pass(1, {{"ada", kWaiting}, {"slow", {.busyWorkers = 1, .stakeSeconds = 400}}});
  EXPECT_GT(standings.of("ada") - standings.of("slow"), 400);
  EXPECT_LE(standings.of("newcomer"), standings.of("slow"));
}

}  // namespace
}  // namespace tunectl::server
