#pragma once

#include <optional>

#include "base/child.h"
#include "base/host.h"
#include "proto/generator.h"
#include "proto/service.grpc.pb.h"
#include "proto/transport.h"
#include "tests/service/site.h"

namespace tunectl {

/// Speaks the workers' protocol, and reports what the test says.
class ScriptedWorker {
 public:
  ScriptedWorker(const Endpoint& server, const std::string& node,
                 const std::string& machineClass = "scripted",
                 const std::string& generator = codeGenerator())
      : server_(v1::Dispatch::NewStub(openChannel(server))) {
    v1::Worker worker;
    worker.set_generator(generator);
    worker.set_version(generator == codeGenerator() ? version() : "0.0.1");
    worker.set_name(node);
    worker.set_node(node);
    v1::Machine& machine = *worker.mutable_machine();
    machine.set_machine_class(machineClass);
    for (const int bytes : {32 << 10, 1 << 20, 16 << 20}) machine.add_cache_bytes(bytes);
    machine.set_vector_bytes(32);
    machine.set_vector_registers(16);
    machine.set_cores(1);
    machine.set_isa(machineClass.ends_with("avx2") ? "avx2" : "sse2");
    *opening_.mutable_machine() = machine;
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
    if (kind == v1::Task::KIND_PREPARE) *opening_.mutable_spec() = order.task().spec();
    return order.task();
  }

  void awaitRelease() {
    v1::Order order;
    if (!orders_->Read(&order) || !order.has_release())
      throw std::logic_error("unexpected: " + order.DebugString());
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
    result.mutable_ran()->set_compiler(compiler);
    result.set_prepared(true);
    if (task.kind() == v1::Task::KIND_CONFIRM) {
      result.set_recipe(confirmedRecipe.value_or(task.recipe()) + addedSteps);
      *result.mutable_code() = codeOf(result.recipe());
    }
    send(result);
  }

  void failToPrepare(const std::string& message) {
    v1::TaskResult result;
    result.set_lease(take(v1::Task::KIND_PREPARE).lease());
    result.mutable_failure()->set_message(message);
    result.mutable_failure()->set_bad_input(true);
    send(result);
  }

  v1::Task perform(v1::Task::Kind kind, double seconds, v1::Outcome outcome = v1::OUTCOME_OK) {
    v1::Task task = take(kind);
    report(task, seconds, outcome);
    return task;
  }

  std::string compiler;                        ///< That it claims to build with.
  std::string addedSteps;                      ///< To each recipe that it confirms.
  std::optional<std::string> confirmedRecipe;  ///< In place of the one that it is asked to confirm.

 private:
  void send(const v1::TaskResult& result) {
    grpc::ClientContext context;
    v1::ReportReply reply;
    EXPECT_TRUE(server_->Report(&context, result, &reply).ok());
  }

  v1::TunedCode codeOf(const std::string& recipe) const {
    Child engine({.arguments = {TUNECTL_BIN_DIR "/tune-engine"}});
    v1::EngineRequest request;
    v1::EngineReply reply;
    *request.mutable_open() = opening_;
    engine.call(request, reply, kTestPatienceSeconds);
    request.mutable_lower()->set_recipe(recipe);
    engine.call(request, reply, kTestPatienceSeconds);
    return reply.lowered().code();
  }

  v1::OpenRequest opening_;
  std::unique_ptr<v1::Dispatch::Stub> server_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReader<v1::Order>> orders_;
};

inline constexpr v1::Task::Kind kPrepare = v1::Task::KIND_PREPARE;
inline constexpr v1::Task::Kind kTrial = v1::Task::KIND_TRIAL;
inline constexpr v1::Task::Kind kConfirm = v1::Task::KIND_CONFIRM;

/// A server whose workers the test plays.
class ScriptedSite : public Site {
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

}  // namespace tunectl
