// Users who contend for workers, and what could stall a job.

#include <csignal>

#include "tests/service/cluster/privacy.h"

namespace tunectl {
namespace {

using testing::HasSubstr;

class Fairness : public Privacy {
 protected:
  int submitLong(const std::string& token) const {
    return jsonAs(token, {"submit", "matmul.c", "--detach", "--budget", "1h", "--machine",
                          "scripted"})["job_id"];
  }

  ScriptedWorker join(const std::string& node) const {
    return {with(scratch.path("worker.token")), node};
  }
};

TEST_F(Fairness, AnEndlessKernelGivesWayToAnotherUsersJob) {
  scratch.write("endless.c", R"(// tune: size(n=64)
void f(int n, double a[n][n]) {
  for (volatile int forever = 1; forever;) {}
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) a[j][i] += 1;
}
)");
  const auto real = startWorker("real");
  ASSERT_TRUE(awaitWorkers(2));
  jsonAs(ada, {"submit", "endless.c", "--detach", "--budget", "100h"});
  ASSERT_TRUE(awaitJob(1, [](const Json& job) { return job["state"] == "running"; }));
  EXPECT_EQ(jsonAs(bo, {"submit", "matmul.c", "--trials", "1", kHurried})["state"], "done");
  EXPECT_TRUE(awaitJob(1, [](const Json& job) {
    return job["state"] == "running" && job.value("waiting_for", Json()).is_null();
  })) << "it is tried again";
  json({"cancel", "1"});
}

TEST_F(Fairness, AStoppedTrialIsNeitherChargedNorLost) {
  submitAs(ada, {"matmul.c"});
  worker.perform(kPrepare, 1);
  const v1::Task stopped = worker.take(kTrial);
  submitAs(bo, {"matmul.c"});
  worker.awaitRelease();
  worker.report(stopped, 0, v1::OUTCOME_CRASH);
  EXPECT_LT(json({"show", "1"})["used_seconds"], 10);
  finishAt(0.5);
  EXPECT_EQ(json({"show", "2"})["state"], "done");
  finishAt(0.25);
  const Json trials = json({"export", "1"})["trials"];
  ASSERT_EQ(trials.size(), 1U);
  EXPECT_EQ(trials[0]["recipe"], stopped.recipe());
  EXPECT_EQ(trials[0]["outcome"], "ok");
}

TEST_F(Fairness, AWorkerTurnsBetweenTasksToWhoeverHasHadLessTime) {
  for (int job = 0; job < 3; ++job) submitLong(ada);
  worker.perform(kPrepare, 1);
  const v1::Task slow = worker.take(kTrial);
  ASSERT_TRUE(awaitJob(1, [](const Json& job) { return job["used_seconds"] > 11; }));
  const int bos = submitLong(bo);
  worker.report(slow, 0.5);
  EXPECT_EQ(worker.perform(kPrepare, 1).job_id(), bos);
  EXPECT_EQ(worker.take(kTrial).job_id(), bos) << "and stays for a while";
}

TEST_F(Fairness, AFreeWorkerGoesToTheUserWhoHasFewest) {
  for (int job = 0; job < 3; ++job) submitLong(ada);
  const int bos = submitLong(bo);
  EXPECT_EQ(join("second").take(kPrepare).job_id(), bos);
}

using Stalls = ScriptedSite;

TEST_F(Stalls, AJobThatASmallWorkerCannotHoldGoesToALargerOne) {
  const auto small = startWorker("small", {"--memory", "20"});
  ASSERT_TRUE(awaitWorkers(1));
  const auto large = startWorker("large", {"--memory", "2000"});
  ASSERT_TRUE(awaitWorkers(2));
  scratch.write("wide.c", R"(void wide(int n, double a[n][n]) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) a[i][j] += 1;
})");
  const Json job = json({"submit", "wide.c", "--size", "n=1500", "--trials", "1", kHurried});
  EXPECT_EQ(job["state"], "done");
  EXPECT_EQ(job["machine"]["memory_bytes"], 2000 << 20);
  EXPECT_THAT(small->takeErrors(), HasSubstr("job 1: preparing"));
}

TEST_F(Stalls, AnOriginalThatFailsIsNotTriedOnAWorkerOfTheSameSize) {
  ScriptedWorker first({serverAddress()}, "a");
  const ScriptedWorker second({serverAddress()}, "b");
  submit(1);
  first.failToPrepare("it crashes");
  EXPECT_EQ(json({"show", "1"})["state"], "failed");
}

TEST_F(Stalls, ASuspendedClientsJobWaitsForItAndHoldsNoWorker) {
  ScriptedWorker worker({serverAddress()}, "a");
  const auto client = start("tunectl", {"submit", "matmul.c", "--budget", "1h", "--trials", "1",
                                        "--machine", "scripted", "--json"});
  const v1::Task first = worker.take(kPrepare);
  // A worker may hear of a job before its client does, which then has nothing to come back to.
  std::string said;
  ASSERT_TRUE(eventually(
      [&] { return (said += client->takeErrors()).find("job 1: tuning") != std::string::npos; }));
  client->signal(SIGSTOP);
  worker.report(first, 1);
  const v1::Task trial = worker.take(kTrial);
  std::string log;
  EXPECT_TRUE(eventually([&] {
    return (log += server->takeErrors()).find("job 1: its client is silent") != std::string::npos;
  }));
  worker.report(trial, 0.5);
  worker.awaitRelease();
  EXPECT_EQ(json({"show", "1"})["waiting_for"], "its client to return");

  client->signal(SIGCONT);
  worker.perform(kPrepare, 1);
  worker.perform(kConfirm, 0.5);
  const ProgramResult result = finish(*client);
  ASSERT_TRUE(result.status.succeeded()) << result.errors;
  EXPECT_EQ(Json::parse(result.output)["speedup"], 2);
}

TEST_F(Stalls, OnlyAFewJobsWithoutWorkersKeepTheirEngines) {
  for (int job = 1; job <= 10; ++job) {
    const std::string machineClass = "class" + std::to_string(job);
    submit(2, machineClass);
    ScriptedWorker worker({serverAddress()}, "a", machineClass);
    worker.perform(kPrepare, 1);
    worker.take(kTrial);
  }
  EXPECT_TRUE(eventually([&] { return processes().count("tune-engine") == 8; }));
  ScriptedWorker worker({serverAddress()}, "a", "class1");
  worker.perform(kPrepare, 1);
  const std::string first = worker.perform(kTrial, 0.5).recipe();
  EXPECT_NE(worker.take(kTrial).recipe(), first) << "a new engine goes on from the trials";
}

TEST_F(Stalls, AFrozenEngineIsReplaced) {
  ScriptedWorker worker({serverAddress()}, "a");
  submit(2);
  worker.perform(kPrepare, 1);
  const v1::Task first = worker.take(kTrial);
  kill(processes().find("tune-engine")->second, SIGSTOP);
  worker.report(first, 0.5);
  worker.take(kTrial);
  EXPECT_THAT(server->takeErrors(), HasSubstr("tune-engine was stopped by a signal"));
}

using ClockSetBack = Site;

TEST_F(ClockSetBack, DelaysNoDeadline) {
  const auto server = startServer();
  server->signal(SIGSTOP);
  environment["LD_PRELOAD"] = TUNECTL_BIN_DIR "/../tests/libcalendar_ahead.so";
  const auto client = start("tunectl", {"workers", "start", "--slurm", "1"});
  // Otherwise it is the hour.
  EXPECT_THAT(finish(*client).errors, HasSubstr("Deadline Exceeded"));
}

}  // namespace
}  // namespace tunectl
