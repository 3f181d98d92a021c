// The server's decisions, with the test as its worker: it can report what a real one seldom does.

#include "tests/service/scripted_worker.h"

namespace tunectl {
namespace {

using testing::HasSubstr;

using Protocol = ScriptedSite;

TEST_F(Protocol, FailuresAreStoredAndAFailedLeaderGivesWayToTheRunnerUp) {
  ScriptedWorker worker({serverAddress()}, "a");
  submit(5);
  worker.perform(kPrepare, 1);
  const v1::Task runnerUp = worker.perform(kTrial, 0.5);
  worker.perform(kTrial, 0.01, v1::OUTCOME_CRASH);
  const v1::Task leader = worker.perform(kTrial, 0.2);
  EXPECT_EQ(worker.perform(kTrial, 0, v1::OUTCOME_TIMEOUT).best_seconds(), 0.2);
  worker.perform(kTrial, 0.7);
  EXPECT_EQ(worker.perform(kConfirm, 0.2, v1::OUTCOME_WRONG_RESULT).recipe(), leader.recipe());
  EXPECT_EQ(worker.perform(kConfirm, 0.4).recipe(), runnerUp.recipe());

  const ProgramResult watched = tunectl({"watch", "1", "--json"});
  const Json job = Json::parse(watched.output);
  EXPECT_EQ(job["trials"], 5);
  EXPECT_EQ(job["failures"], Json({{"crash", 1}, {"timeout", 1}, {"wrong_result", 1}}));
  EXPECT_EQ(job["best"]["recipe"], runnerUp.recipe());
  EXPECT_EQ(job["speedup"], 2.5) << "from the confirming run, not from the search";
  EXPECT_THAT(watched.errors, HasSubstr("WRONG RESULT from trial 3 of job 1"));
  EXPECT_THAT(watched.errors, HasSubstr(leader.recipe()));
  EXPECT_TRUE(json({"export", "1"})["trials"][1]["seconds"].is_null());
}

TEST_F(Protocol, ALeaderThatDoesNotWinLeavesTheOriginal) {
  ScriptedWorker worker({serverAddress()}, "a");
  const Json job = tuneTo(worker, 0.99);
  EXPECT_EQ(job["state"], "done");
  EXPECT_EQ(job["speedup"], 1);
  EXPECT_EQ(job["best"]["recipe"], "");
  EXPECT_THAT(tunectl({"show", "1"}).output, HasSubstr("the original is the answer"));
  EXPECT_EQ(tunectl({"best", "matmul.c", "--machine", "scripted"}).output, kMatmul);
}

TEST_F(Protocol, TimingTheLeaderAgainCancelsDriftAndTheFinalDecides) {
  ScriptedWorker worker({serverAddress()}, "a");
  submit(4);
  worker.perform(kPrepare, 1);
  const v1::Task first = worker.perform(kTrial, 0.2);
  const v1::Task onABusyMachine = worker.raceLeader(0.38, 0.4);
  EXPECT_EQ(onABusyMachine.rival(), first.recipe());
  const v1::Task onAQuietOne = worker.raceLeader(0.15, 0.1);
  EXPECT_EQ(onAQuietOne.rival(), onABusyMachine.recipe());
  EXPECT_DOUBLE_EQ(worker.raceLeader(0.3, 0.1).best_seconds(), 0.1);
  worker.holdFinal({{first.recipe(), 0.2}, {onABusyMachine.recipe(), 0.21}});
  EXPECT_EQ(worker.perform(kConfirm, 0.2).recipe(), first.recipe());
}

TEST_F(Protocol, SubmittingAgainStartsFromTheStoredBestAndMustBeatItSideBySide) {
  ScriptedWorker worker({serverAddress()}, "a");
  const std::string stored = tuneTo(worker, 0.3)["best"]["recipe"];
  const auto challenge = [&](double inTheFinal, double onConfirming) {
    const int id = submit(2)["job_id"];
    worker.perform(kPrepare, 1);
    EXPECT_EQ(worker.perform(kTrial, 0.9).recipe(), stored);
    const v1::Task challenger = worker.perform(kTrial, 0.1);
    worker.holdFinal({{stored, 0.5}, {challenger.recipe(), inTheFinal}});
    worker.perform(kConfirm, onConfirming);
    return json({"show", std::to_string(id)})["best_job_id"];
  };
  EXPECT_EQ(challenge(0.6, 0.2), 1);
  EXPECT_EQ(challenge(0.499, 0.2), 1) << "a tie";
  EXPECT_EQ(challenge(0.4, 0.95), 1) << "it did not beat the original";
  EXPECT_EQ(challenge(0.4, 0.4), 5) << "slower than the stored time, but on a busier machine";
  EXPECT_THAT(tunectl({"show", "2"}).output, HasSubstr("job 1's result stays the best"));
}

TEST_F(Protocol, AResultWithMoreStepsThanItsTrialIsDefendedAndExported) {
  ScriptedWorker worker({serverAddress()}, "a");
  worker.addedSteps = "; threshold(S0, 7)";
  const std::string stored = tuneTo(worker, 0.3)["best"]["recipe"];
  const std::string tried = json({"export", "1"})["trials"][0]["recipe"];
  EXPECT_EQ(stored, tried + worker.addedSteps);

  submit(2);
  worker.perform(kPrepare, 1);
  EXPECT_EQ(worker.perform(kTrial, 0.9).recipe(), tried);
  worker.holdFinal({{tried, 0.5}, {worker.perform(kTrial, 0.1).recipe(), 0.6}});
  worker.perform(kConfirm, 0.2);
  EXPECT_EQ(json({"show", "2"})["best_job_id"], 1);

  scratch.write("results.json", tunectl({"export", "1", "--results"}).output);
  for (const char* job : {"1", "2"}) json({"forget", job});
  json({"import", "results.json"});
  EXPECT_EQ(json({"best", "matmul.c", "--machine", "scripted"})["best"]["recipe"], stored);
}

TEST_F(Protocol, AStoredBestThatLosesUnderAnotherCommandIsNoLongerServed) {
  ScriptedWorker worker({serverAddress()}, "a");
  worker.compiler = "clang -O3";
  EXPECT_EQ(tuneTo(worker, 0.3)["tuned"], true);
  worker.compiler = "";
  EXPECT_EQ(tuneTo(worker, 0.1)["best_job_id"], 1) << "a worker that lacks the compiler";
  worker.compiler = "gcc -O3";
  EXPECT_EQ(tuneTo(worker, 2)["best_job_id"], 3);
  EXPECT_EQ(tunectl({"best", "matmul.c", "--machine", "scripted"}).output, kMatmul);
}

TEST_F(Protocol, RoundingThatCannotBeMatchedIsTheReasonAndNoBug) {
  ScriptedWorker worker({serverAddress()}, "a");
  submit(1);
  worker.perform(kPrepare, 1);
  worker.perform(kTrial, 0.1);
  worker.perform(kConfirm, 0, v1::OUTCOME_INACCURATE);
  const Json job = json({"show", "1"});
  EXPECT_EQ(job["tuned"], false);
  EXPECT_EQ(job["why_original"], "as your compiler builds both, as scripted");
  EXPECT_THAT(job["warnings"], testing::IsEmpty());
}

TEST_F(Protocol, AKernelThatCannotBeTunedEndsOnPreparing) {
  ScriptedWorker worker({serverAddress()}, "a");
  submit(5);
  v1::RunReply ran;
  ran.mutable_measurement()->set_seconds(1);
  ran.set_why_untunable("as scripted");
  worker.report(worker.take(kPrepare), ran);
  const Json job = json({"show", "1"});
  EXPECT_EQ(job["state"], "done");
  EXPECT_EQ(job["trials"], 0);
  EXPECT_EQ(job["why_original"], "as scripted");
  EXPECT_EQ(tunectl({"best", "matmul.c", "--machine", "scripted"}).output, kMatmul);
}

TEST_F(Protocol, FinalistsThatLoseUnderTheUsersCompilerGiveWayToOthers) {
  ScriptedWorker worker({serverAddress()}, "a");
  worker.compiler = "gcc -O3";
  submit(2);
  worker.perform(kPrepare, 1);
  const std::string leader = worker.perform(kTrial, 0.1).recipe();
  const std::string behind = worker.perform(kTrial, 0.5).recipe();
  v1::RunReply lost;
  lost.set_outcome(v1::OUTCOME_OK);
  lost.mutable_measurement()->set_seconds(2);
  lost.mutable_baseline()->set_seconds(1);
  lost.add_verdicts()->set_high(0.6);
  worker.report(worker.take(kConfirm), lost);
  worker.holdFinal({{leader, 2}, {behind, 0.5}});
  worker.perform(kConfirm, 0.5);
  EXPECT_EQ(json({"show", "1"})["best"]["recipe"], behind);
}

TEST_F(Protocol, AnUndecidedGainIsMeasuredOnceMoreAndForLonger) {
  ScriptedWorker worker({serverAddress()}, "a");
  submit(1);
  worker.perform(kPrepare, 1);
  worker.perform(kTrial, 0.8);
  v1::RunReply undecided;
  undecided.set_outcome(v1::OUTCOME_OK);
  undecided.mutable_baseline()->set_seconds(1);
  undecided.add_verdicts()->set_low(0.82);
  undecided.mutable_verdicts(0)->set_high(1.91);
  const v1::Task first = worker.take(kConfirm);
  worker.report(first, undecided);
  const v1::Task second = worker.take(kConfirm);
  EXPECT_GT(second.spare_seconds(), first.spare_seconds());
  worker.report(second, undecided);
  const Json job = json({"show", "1"});
  EXPECT_EQ(job["tuned"], false);
  EXPECT_THAT(job["why_original"].get<std::string>(), HasSubstr("0.82 to 1.91"));
}

TEST_F(Protocol, AResultFromAnotherMachineSeedsTheSearch) {
  ScriptedWorker worker({serverAddress()}, "a");
  submit(8);
  worker.perform(kPrepare, 1);
  for (int trial = 0; trial < 7; ++trial) worker.perform(kTrial, 0.5);
  const v1::Task winner = worker.perform(kTrial, 0.1);
  worker.perform(kConfirm, 0.1);

  ScriptedWorker other({serverAddress()}, "b", "alike");
  submit(1, "alike");
  other.perform(kPrepare, 1);
  EXPECT_EQ(other.take(kTrial).recipe(), winner.recipe());
}

TEST_F(Protocol, ALostWorkersTrialIsLeasedAgainAndCountsOnce) {
  submit(1);
  std::optional<ScriptedWorker> lost(std::in_place, Endpoint{serverAddress()}, "a");
  lost->perform(kPrepare, 1);
  const v1::Task lapsed = lost->take(kTrial);
  lost.reset();

  ScriptedWorker worker({serverAddress()}, "b");
  worker.perform(kPrepare, 1);
  const v1::Task again = worker.take(kTrial);
  EXPECT_EQ(again.recipe(), lapsed.recipe());
  worker.report(lapsed, 0.1);
  worker.report(again, 0.5);
  worker.report(again, 0.2);
  const Json trials = json({"export", "1"})["trials"];
  ASSERT_EQ(trials.size(), 1U);
  EXPECT_EQ(trials[0]["seconds"], 0.5);
}

TEST_F(Protocol, AJobWaitsForItsClassWithItsBudgetUnspent) {
  ScriptedWorker small({serverAddress()}, "a");
  submit(1, "large");
  submit(1);
  EXPECT_EQ(small.take(kPrepare).job_id(), 2);
  const Json waiting = json({"show", "1"});
  EXPECT_EQ(waiting["state"], "queued");
  EXPECT_EQ(waiting["waiting_for"], "a worker of class large");
  EXPECT_EQ(waiting["used_seconds"], 0);
  EXPECT_EQ(ScriptedWorker({serverAddress()}, "b", "large").take(kPrepare).job_id(), 1);
}

TEST_F(Protocol, WorkersOfOneNodeTakeTurns) {
  ScriptedWorker first({serverAddress()}, "a");
  submit(2);
  const v1::Task running = first.take(kPrepare);
  ScriptedWorker second({serverAddress()}, "a");
  submit(2);
  EXPECT_EQ(json({"show", "2"})["state"], "queued");
  first.report(running, 1);
  EXPECT_EQ(second.perform(kPrepare, 1).job_id(), 2);
  EXPECT_EQ(first.perform(kTrial, 1).job_id(), 1);
  EXPECT_EQ(second.perform(kTrial, 1).job_id(), 2);
}

TEST_F(Protocol, AWorkerStaysWithItsJobWhileAnotherWaits) {
  ScriptedWorker worker({serverAddress()}, "a");
  submit(3);
  submit(3);
  for (const v1::Task::Kind kind :
       {kPrepare, kTrial, kTrial, kTrial, v1::Task::KIND_RACE, kConfirm}) {
    EXPECT_EQ(worker.perform(kind, 0.5).job_id(), 1);
  }
  EXPECT_EQ(worker.take(kPrepare).job_id(), 2);
}

TEST_F(Protocol, ATrialThatCostsThreeWorkersIsRetired) {
  submit(2);
  std::string deadly;
  for (const std::string node : {"a", "b", "c"}) {
    ASSERT_TRUE(awaitWorkers(0));
    ScriptedWorker worker({serverAddress()}, node);
    worker.perform(kPrepare, 1);
    const std::string recipe = worker.take(kTrial).recipe();
    EXPECT_EQ(recipe, deadly.empty() ? recipe : deadly);
    deadly = recipe;
  }
  ASSERT_TRUE(awaitWorkers(0));
  ScriptedWorker worker({serverAddress()}, "d");
  worker.perform(kPrepare, 1);
  EXPECT_NE(worker.take(kTrial).recipe(), deadly);
  const Json trial = json({"export", "1"})["trials"][0];
  EXPECT_EQ(trial["outcome"], "crash");
  EXPECT_THAT(trial["detail"].get<std::string>(), HasSubstr("retired: 3 workers were lost"));
}

TEST_F(Protocol, AWorkerThatCannotPrepareAJobLeavesItToTheOthers) {
  ScriptedWorker large({serverAddress()}, "large");
  submit(2);
  large.perform(kPrepare, 1);
  const v1::Task first = large.take(kTrial);
  ScriptedWorker small({serverAddress()}, "small");
  small.failToPrepare("too little memory");
  large.report(first, 0.8);
  large.perform(kTrial, 0.4);
  large.perform(kConfirm, 0.4);
  const ProgramResult watched = tunectl({"watch", "1"});
  EXPECT_THAT(watched.output, HasSubstr("2.50 times as fast"));
  EXPECT_THAT(watched.errors, HasSubstr("worker small could not prepare the job"));
}

TEST_F(Protocol, TimeWithAWorkerThatWasLostIsNotCharged) {
  json({"submit", "matmul.c", "--detach", "--budget", "8s", "--machine", "scripted"});
  {
    ScriptedWorker silent({serverAddress()}, "a");
    silent.perform(kPrepare, 1);
    silent.perform(kTrial, 0.5);
    silent.take(kTrial);
    ASSERT_TRUE(awaitJob(1, [](const Json& job) { return job["used_seconds"] > 9; }));
  }
  ASSERT_TRUE(awaitWorkers(0));
  EXPECT_LT(json({"show", "1"})["used_seconds"], 8);
  ScriptedWorker next({serverAddress()}, "b");
  next.perform(kPrepare, 1);
  next.take(kTrial);
}

TEST_F(Protocol, NodesAreComparedThroughTheirOwnBaselines) {
  ScriptedWorker quick({serverAddress()}, "a");
  submit(2);
  quick.perform(kPrepare, 1);
  const v1::Task onTheQuick = quick.take(kTrial);
  ScriptedWorker slow({serverAddress()}, "b");
  slow.perform(kPrepare, 2);
  const v1::Task onTheSlow = slow.perform(kTrial, 0.4);
  quick.report(onTheQuick, 0.3);
  EXPECT_EQ(json({"show", "1"})["best"]["recipe"], onTheSlow.recipe());
}

TEST_F(Protocol, AWorkerWithAnotherGeneratorGetsNoLeases) {
  const ScriptedWorker old({serverAddress()}, "a", "scripted", "another");
  const std::string waiting = submit(1)["waiting_for"];
  EXPECT_THAT(waiting, HasSubstr("it is release 0.0.1"));
  EXPECT_THAT(waiting, HasSubstr("the server is release " + version()));
  EXPECT_THAT(tunectl({"workers"}).errors, HasSubstr("worker a gets no trials"));
  EXPECT_EQ(json({"show", "1"})["state"], "queued");
}

TEST_F(Protocol, MachineAllTunesForEachClass) {
  const Words all = {"submit", "matmul.c", "--machine", "all", "--detach"};
  EXPECT_EQ(tunectl(all).status.code, 2);
  ScriptedWorker large({serverAddress()}, "a", "large");
  ScriptedWorker small({serverAddress()}, "b", "small");
  EXPECT_EQ(json(all)["jobs"].size(), 2U);
  EXPECT_EQ(large.take(kPrepare).job_id(), 1);
  EXPECT_EQ(small.take(kPrepare).job_id(), 2);
}

}  // namespace
}  // namespace tunectl
