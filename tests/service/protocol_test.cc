// The server's decisions, with the test as its worker: it can report what a real one seldom does.

#include "proto/service.grpc.pb.h"
#include "proto/transport.h"
#include "tests/service/site.h"

namespace tunectl {
namespace {

using testing::HasSubstr;

class ScriptedWorker {
 public:
  ScriptedWorker(const std::string& address, const std::string& node,
                 const std::string& machineClass = "scripted")
      : server_(v1::Dispatch::NewStub(openChannel(address))) {
    v1::Worker worker;
    worker.set_name(node);
    worker.set_node(node);
    v1::Machine& machine = *worker.mutable_machine();
    machine.set_machine_class(machineClass);
    for (const int bytes : {32 << 10, 1 << 20, 16 << 20}) machine.add_cache_bytes(bytes);
    machine.set_vector_bytes(32);
    machine.set_vector_registers(16);
    machine.set_cores(1);
    context_.set_deadline(callDeadline(kTestPatienceSeconds));
    orders_ = server_->Join(&context_, worker);
    orders_->WaitForInitialMetadata();
  }
  ~ScriptedWorker() {
    context_.TryCancel();
    orders_->Finish();
  }

  v1::Task take(v1::Task::Kind kind) {
    v1::Order order;
    while (orders_->Read(&order) && !order.has_task()) continue;
    if (order.task().kind() != kind) throw std::logic_error("unexpected: " + order.DebugString());
    return order.task();
  }

  /// The original always takes one second.
  void report(const v1::Task& task, double seconds, v1::Outcome outcome = v1::OUTCOME_OK) {
    v1::RunReply ran;
    ran.set_outcome(outcome);
    if (outcome != v1::OUTCOME_OK) ran.set_detail("as scripted");
    ran.mutable_measurement()->set_seconds(seconds);
    ran.mutable_baseline()->set_seconds(1);
    ran.add_verdicts()->set_wins(seconds < 0.9);
    report(task, ran);
  }

  /// A trial that timed the leader beside it.
  v1::Task raceLeader(double seconds, double leaderSeconds) {
    v1::Task task = take(v1::Task::KIND_TRIAL);
    v1::RunReply ran;
    ran.set_outcome(v1::OUTCOME_OK);
    ran.mutable_measurement()->set_seconds(seconds);
    ran.mutable_rival()->set_seconds(leaderSeconds);
    report(task, ran);
    return task;
  }

  void holdFinal(const std::map<std::string, double>& secondsByRecipe) {
    const v1::Task task = take(v1::Task::KIND_RACE);
    EXPECT_EQ(task.others_size(), std::ssize(secondsByRecipe));
    v1::RunReply ran;
    ran.set_outcome(v1::OUTCOME_OK);
    for (const std::string& recipe : task.others()) {
      ran.add_finalists()->set_seconds(secondsByRecipe.at(recipe));
    }
    report(task, ran);
  }

  void report(const v1::Task& task, const v1::RunReply& ran) {
    v1::TaskResult result;
    result.set_lease(task.lease());
    *result.mutable_ran() = ran;
    result.set_prepared(true);
    grpc::ClientContext context;
    v1::ReportReply reply;
    EXPECT_TRUE(server_->Report(&context, result, &reply).ok());
  }

  v1::Task perform(v1::Task::Kind kind, double seconds, v1::Outcome outcome = v1::OUTCOME_OK) {
    v1::Task task = take(kind);
    report(task, seconds, outcome);
    return task;
  }

 private:
  std::unique_ptr<v1::Dispatch::Stub> server_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReader<v1::Order>> orders_;
};

constexpr v1::Task::Kind kPrepare = v1::Task::KIND_PREPARE;
constexpr v1::Task::Kind kTrial = v1::Task::KIND_TRIAL;
constexpr v1::Task::Kind kConfirm = v1::Task::KIND_CONFIRM;

class Protocol : public Site {
 protected:
  Json submit(int trials, const std::string& machineClass = "scripted") const {
    return json({"submit", "matmul.c", "--detach", "--budget", "1h", "--trials",
                 std::to_string(trials), "--machine", machineClass});
  }

  Json tuneTo(ScriptedWorker& worker, double seconds) const {
    const int id = submit(1)["job_id"];
    worker.perform(kPrepare, 1);
    worker.perform(kTrial, 0.1);
    worker.perform(kConfirm, seconds);
    return json({"show", std::to_string(id)});
  }

  std::unique_ptr<Process> server = startServer();
};

TEST_F(Protocol, FailuresAreStoredAndAFailedLeaderGivesWayToTheRunnerUp) {
  ScriptedWorker worker(serverAddress(), "a");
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
  ScriptedWorker worker(serverAddress(), "a");
  const Json job = tuneTo(worker, 0.99);
  EXPECT_EQ(job["state"], "done");
  EXPECT_EQ(job["speedup"], 1);
  EXPECT_EQ(job["best"]["recipe"], "");
  EXPECT_THAT(tunectl({"show", "1"}).output, HasSubstr("the original is the answer"));
  EXPECT_EQ(tunectl({"best", "matmul.c", "--machine", "scripted"}).output, kMatmul);
}

TEST_F(Protocol, TimingTheLeaderAgainCancelsDriftAndTheFinalDecides) {
  ScriptedWorker worker(serverAddress(), "a");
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
  ScriptedWorker worker(serverAddress(), "a");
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

TEST_F(Protocol, AResultFromAnotherMachineSeedsTheSearch) {
  ScriptedWorker worker(serverAddress(), "a");
  submit(8);
  worker.perform(kPrepare, 1);
  for (int trial = 0; trial < 7; ++trial) worker.perform(kTrial, 0.5);
  const v1::Task winner = worker.perform(kTrial, 0.1);
  worker.perform(kConfirm, 0.1);

  ScriptedWorker other(serverAddress(), "b", "alike");
  submit(1, "alike");
  other.perform(kPrepare, 1);
  EXPECT_EQ(other.take(kTrial).recipe(), winner.recipe());
}

TEST_F(Protocol, ALostWorkersTrialIsLeasedAgainAndCountsOnce) {
  submit(1);
  std::optional<ScriptedWorker> lost(std::in_place, serverAddress(), "a");
  lost->perform(kPrepare, 1);
  const v1::Task lapsed = lost->take(kTrial);
  lost.reset();

  ScriptedWorker worker(serverAddress(), "b");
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
  ScriptedWorker small(serverAddress(), "a");
  submit(1, "large");
  submit(1);
  EXPECT_EQ(small.take(kPrepare).job_id(), 2);
  const Json waiting = json({"show", "1"});
  EXPECT_EQ(waiting["state"], "queued");
  EXPECT_EQ(waiting["waiting_for"], "a worker of class large");
  EXPECT_EQ(waiting["used_seconds"], 0);
  EXPECT_EQ(ScriptedWorker(serverAddress(), "b", "large").take(kPrepare).job_id(), 1);
}

TEST_F(Protocol, WorkersOfOneNodeTakeTurns) {
  ScriptedWorker first(serverAddress(), "a");
  submit(2);
  const v1::Task running = first.take(kPrepare);
  ScriptedWorker second(serverAddress(), "a");
  submit(2);
  EXPECT_EQ(json({"show", "2"})["state"], "queued");
  first.report(running, 1);
  EXPECT_EQ(second.perform(kPrepare, 1).job_id(), 2);
  EXPECT_EQ(first.perform(kTrial, 1).job_id(), 1);
  EXPECT_EQ(second.perform(kTrial, 1).job_id(), 2);
}

TEST_F(Protocol, AWorkerStaysWithItsJobWhileAnotherWaits) {
  ScriptedWorker worker(serverAddress(), "a");
  submit(3);
  submit(3);
  for (const v1::Task::Kind kind :
       {kPrepare, kTrial, kTrial, kTrial, v1::Task::KIND_RACE, kConfirm}) {
    EXPECT_EQ(worker.perform(kind, 0.5).job_id(), 1);
  }
  EXPECT_EQ(worker.take(kPrepare).job_id(), 2);
}

}  // namespace
}  // namespace tunectl
