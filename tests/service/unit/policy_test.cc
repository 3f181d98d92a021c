#include "server/tuning/policy.h"

#include <gtest/gtest.h>

#include "proto/build_command.h"
#include "server/tuning/finalists.h"

namespace tunectl::server {
namespace {

/// A job with a budget of 20 s, whose leader is twice as fast as its original.
v1::Job searching(double callSeconds, double preparedIn, double usedSeconds) {
  v1::Job job;
  job.mutable_options()->set_budget_seconds(20);
  job.mutable_baseline()->set_seconds(callSeconds);
  job.mutable_leader()->mutable_measurement()->set_seconds(callSeconds / 2);
  job.set_baseline_seconds(preparedIn);
  job.set_used_seconds(usedSeconds);
  job.set_trials(3);
  return job;
}

v1::Result tuned(double before, double after) {
  v1::Result result;
  result.set_trial(1);
  result.mutable_baseline()->set_seconds(before);
  result.mutable_best()->set_seconds(after);
  return result;
}

TEST(Budget, KeepsTimeToConfirm) {
  EXPECT_EQ(searchShouldEnd(searching(0.01, 1, 16), 0.2), std::nullopt);
  EXPECT_EQ(searchShouldEnd(searching(0.9, 1, 16), 0.2), v1::SEARCH_END_BUDGET);
}

/// Its calls take ten times as long in full.
v1::Job reduced(v1::Job job) {
  job.mutable_baseline()->mutable_reduced()->set_work_share(0.1);
  job.mutable_leader()->mutable_measurement()->mutable_reduced()->set_work_share(0.1);
  *job.mutable_options()->mutable_compiler() = defaultCompiler();
  return job;
}

TEST(Budget, KeepsTimeForTheFullRunsOfASlowOriginal) {
  EXPECT_EQ(searchShouldEnd(reduced(searching(0.04, 2, 12)), 0.5), std::nullopt);
  EXPECT_EQ(searchShouldEnd(reduced(searching(0.4, 2, 12)), 0.5), v1::SEARCH_END_BUDGET);
}

TEST(Budget, NamesTheLeastThatHoldsTheFullRuns) {
  EXPECT_EQ(budgetNeeded(reduced(searching(0.2, 2, 2))), std::nullopt);
  v1::Job job = reduced(searching(0.9, 2, 2));
  const double needed = budgetNeeded(job).value();
  EXPECT_GT(needed, 2 + 2 * 9);
  job.mutable_options()->set_budget_seconds(needed);
  EXPECT_EQ(budgetNeeded(job), std::nullopt);
  job.mutable_options()->set_budget_seconds(needed - 1);
  EXPECT_EQ(budgetNeeded(job), needed);
}

TEST(Budget, ThatCannotHoldTheFullRunsStillGivesASearchButNoRace) {
  EXPECT_EQ(searchShouldEnd(reduced(searching(0.9, 2, 6)), 0.5), std::nullopt);
  EXPECT_EQ(searchShouldEnd(reduced(searching(0.9, 2, 8)), 0.5), v1::SEARCH_END_BUDGET);
  EXPECT_FALSE(hasTimeToRace(reduced(searching(0.9, 2, 8))));
  EXPECT_TRUE(hasTimeToRace(reduced(searching(0.2, 2, 8))));
}

TEST(TimeLimit, ForConfirmingFollowsTheFullProblem) {
  v1::Job job = searching(0.5, 1, 1);
  job.mutable_baseline()->mutable_reduced()->set_work_share(0.01);
  EXPECT_EQ(timeLimit(job, v1::Task::KIND_TRIAL), 10);
  EXPECT_DOUBLE_EQ(timeLimit(job, v1::Task::KIND_CONFIRM), 500);
}

TEST(Budget, AllowsOneTrialHoweverSmall) {
  v1::Job job = searching(1, 1, 500);
  job.set_trials(0);
  EXPECT_EQ(searchShouldEnd(job, 0), std::nullopt);
}

TEST(StoredBest, GivesWayOnlyToBetter) {
  v1::Result original = tuned(0.1, 0.1);
  original.set_trial(0);
  EXPECT_TRUE(improvesOn(tuned(1, 0.2), tuned(1, 0.25)));
  EXPECT_TRUE(improvesOn(tuned(1, 0.9), original));
  EXPECT_FALSE(improvesOn(tuned(1, 0.3), tuned(1, 0.25)));
  EXPECT_FALSE(improvesOn(original, tuned(1, 0.25)));
  EXPECT_FALSE(improvesOn(tuned(0.4, 0.2), tuned(1, 0.25))) << "a poor recipe on a quiet machine";
  EXPECT_FALSE(improvesOn(tuned(3, 0.3), tuned(1, 0.25))) << "a disturbed baseline";
}

TEST(TrialLog, IsRebuiltFromStoredTrials) {
  std::vector<v1::Trial> stored(4);
  for (int i = 0; i < 4; ++i) {
    stored[i].set_number(i + 1);
    stored[i].mutable_candidate()->set_recipe(std::to_string(i + 1));
  }
  for (const int i : {0, 3}) {
    stored[i].set_outcome(v1::OUTCOME_OK);
    stored[i].mutable_measurement()->set_seconds(10 - i);
  }
  stored[2].set_outcome(v1::OUTCOME_TIMEOUT);

  TrialLog log(stored);
  v1::Job job;
  log.summarise(job);
  EXPECT_EQ(job.trials(), 3);
  EXPECT_EQ(job.leader().number(), 4);
  EXPECT_EQ(job.failures().at("timeout"), 1);
  EXPECT_EQ(log.takeWaiting().number(), 2);
  EXPECT_FALSE(log.hasWaiting());

  const auto told = [&](bool all) {
    return log.takeObservations(v1::OBJECTIVE_TIME, all).observations();
  };
  const auto first = told(false);
  ASSERT_EQ(first.size(), 3);
  EXPECT_EQ(first[1].score(), 0);
  EXPECT_TRUE(told(false).empty());
  EXPECT_EQ(told(true).size(), 3);
}

TEST(Budget, KeepsTimeForTheUsersCompilerToBuildTheFinalists) {
  v1::Job job = searching(0.01, 1, 12);
  job.mutable_leader()->set_compile_seconds(1);
  EXPECT_EQ(searchShouldEnd(job, 0.5), std::nullopt);
  *job.mutable_options()->mutable_compiler() = defaultCompiler();
  EXPECT_EQ(searchShouldEnd(job, 0.5), v1::SEARCH_END_BUDGET);
  job.mutable_machine()->set_cores(4);
  EXPECT_EQ(searchShouldEnd(job, 0.5), std::nullopt);
  EXPECT_LT(spareSeconds(job, v1::Task::KIND_RACE, 0.5), secondsLeft(job));
}

TEST(Finalists, ForAnotherCompilerAreOfUnlikeShapes) {
  std::vector<v1::Trial> stored;
  for (const char* recipe : {"tile(8)", "tile(9)", "tile(7)", "tile(6)", "tile(8); pack(a)",
                             "tile(4); pack(b)", "permute(j)"}) {
    v1::Trial& trial = stored.emplace_back();
    trial.set_number(static_cast<int>(stored.size()));
    trial.mutable_candidate()->set_recipe(recipe);
    trial.set_outcome(v1::OUTCOME_OK);
    trial.mutable_measurement()->set_seconds(1 + 0.1 * trial.number());
  }
  const TrialLog log(stored);
  EXPECT_EQ(closestTo(v1::OBJECTIVE_TIME, log, {}, 4), (std::vector{1, 2}));
  EXPECT_EQ(unlikeFinalists(log, {}, 4), (std::vector{1, 5, 7, 2}));
  EXPECT_EQ(unlikeFinalists(log, {}, 2, {1, 5}), (std::vector{7, 2}));
}

TEST(Budget, IncludesWhatTheClientTakes) {
  v1::Job job = searching(0.01, 1, 16);
  job.mutable_options()->set_client_seconds(3);
  EXPECT_EQ(searchShouldEnd(job, 0.2), v1::SEARCH_END_BUDGET);
}

}  // namespace
}  // namespace tunectl::server
