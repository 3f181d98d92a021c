#include "worker/bench.h"

#include "proto/refusal.h"

namespace tunectl::worker {
namespace {

/// The runner times out each compile and each call itself, and a request is several of them. This
/// watchdog is for a runner that hangs.
double watchdogSeconds(const v1::Task& task) {
  return task.time_limit_seconds() * (task.kind() == v1::Task::KIND_TRIAL ? 4 : 8);
}

v1::Outcome outcomeOf(ChildLost::Cause cause) {
  switch (cause) {
    case ChildLost::Cause::OutOfMemory: return v1::OUTCOME_OUT_OF_MEMORY;
    case ChildLost::Cause::Timeout: return v1::OUTCOME_TIMEOUT;
    case ChildLost::Cause::Crash: break;
  }
  return v1::OUTCOME_CRASH;
}

v1::TaskResult failed(v1::Outcome outcome, const std::string& detail) {
  v1::TaskResult result;
  result.set_outcome(outcome);
  result.set_detail(detail);
  return result;
}

v1::TaskResult endingTheJob(const std::exception& error) {
  v1::TaskResult result;
  *result.mutable_failure() = failureOf(error);
  return result;
}

v1::TaskResult resultOf(const v1::RunReply& reply) {
  v1::TaskResult result = failed(reply.outcome(), reply.detail());
  *result.mutable_measurement() = reply.measurement();
  *result.mutable_baseline() = reply.baseline();
  result.set_beats_baseline(reply.beats_baseline());
  *result.mutable_checks() = reply.checks();
  *result.mutable_warnings() = reply.warnings();
  return result;
}

}  // namespace

Bench::Bench(v1::Machine machine, int64_t memoryLimitBytes)
    : machine_(std::move(machine)), memoryLimitBytes_(memoryLimitBytes) {}

template <typename ChildType>
void Bench::start(std::unique_ptr<ChildType>& child) {
  const std::lock_guard lock(mutex_);
  if (dismantled_) throw SystemError("the job was released");
  child = std::make_unique<ChildType>();
}

void Bench::dismantle() {
  const std::lock_guard lock(mutex_);
  dismantled_ = true;
  if (engine_) engine_->kill();
  if (runner_) runner_->kill();
}

v1::TaskResult Bench::perform(const v1::Task& task) {
  v1::TaskResult result = task.kind() == v1::Task::KIND_PREPARE ? prepare(task) : measure(task);
  result.set_lease(task.lease());
  result.set_prepared(runnerIsPrepared_);
  return result;
}

v1::TaskResult Bench::prepare(const v1::Task& task) try {
  spec_ = task.spec();
  start(runner_);
  startEngine();
  v1::PrepareRequest request = preparationOf(spec_, engine_->lowerCounting());
  request.set_memory_limit_bytes(memoryLimitBytes_);
  request.set_time_limit_seconds(task.time_limit_seconds());
  if (task.has_earlier_baseline()) *request.mutable_earlier_baseline() = task.earlier_baseline();
  return run([&] { return runner_->prepare(request, watchdogSeconds(task)); });
} catch (const std::exception& error) {
  return endingTheJob(error);
}

v1::TaskResult Bench::measure(const v1::Task& task) {
  const bool confirm = task.kind() == v1::Task::KIND_CONFIRM;
  bool lowered = false;
  try {
    const v1::LowerReply candidate = lower(task.recipe());
    lowered = true;
    v1::RunRequest trial;
    trial.set_file_text(candidate.file_text());
    trial.set_nests(candidate.code().nests());
    trial.set_best_seconds(task.best_seconds());
    trial.set_time_limit_seconds(task.time_limit_seconds());
    trial.set_confirm(confirm);
    v1::TaskResult result = run([&] { return runner_->run(trial, watchdogSeconds(task)); });
    if (confirm) *result.mutable_code() = candidate.code();
    return result;
  } catch (const ChildLost& lost) {
    return failed(outcomeOf(lost.cause()), lost.what());
  } catch (const Refusal& refusal) {
    if (lowered && refusal.failure().bad_input()) return endingTheJob(refusal);
    if (lowered) return failed(v1::OUTCOME_CRASH, refusal.what());
    return failed(refusal.failure().bad_input() ? v1::OUTCOME_ILLEGAL : v1::OUTCOME_COMPILE_ERROR,
                  refusal.what());
  } catch (const SystemError& error) {
    return failed(v1::OUTCOME_CRASH, error.what());
  }
}

void Bench::startEngine() {
  start(engine_);
  engine_->open(spec_, machine_, 0);
  engineIsOpen_ = true;
}

v1::LowerReply Bench::lower(const std::string& recipe) {
  try {
    if (!engineIsOpen_) startEngine();
    return engine_->lower(recipe);
  } catch (const ChildLost&) {
    engineIsOpen_ = false;
    throw;
  }
}

v1::TaskResult Bench::run(const std::function<v1::RunReply()>& request) {
  if (!runner_) throw SystemError("the job was not prepared");
  runnerIsPrepared_ = false;
  const v1::RunReply reply = request();
  runnerIsPrepared_ = true;
  return resultOf(reply);
}

}  // namespace tunectl::worker
