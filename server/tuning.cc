#include "server/tuning.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "proto/records.h"
#include "proto/refusal.h"
#include "server/policy.h"

namespace tunectl::server {
namespace {

constexpr int kMaxProposersLost = 3;
constexpr int kMaxFailedConfirmations = 5;
constexpr int kMaxRepeatsInARow = 1000;
constexpr int kMaxWarnings = 20;

}  // namespace

Tuning::Tuning(db::Store& store, v1::Job job)
    : store_(store),
      job_(std::move(job)),
      spec_(store.spec(job_.id())),
      trials_(store.allTrials(job_.id())) {}

Tuning::~Tuning() {
  if (proposer_) proposer_->abort();
}

const std::string& Tuning::machineClass() const {
  return job_.has_machine() ? job_.machine().machine_class() : job_.options().machine_class();
}

bool Tuning::suits(const v1::Machine& machine) const {
  return machineClass().empty() || machineClass() == machine.machine_class();
}

bool Tuning::hasWork() const {
  if (orphanedUntil_ || hasEnded(job_)) return false;
  if (job_.phase() == v1::PHASE_BASELINE) return preparations_ == 0;
  if (job_.phase() == v1::PHASE_CONFIRM) return measurements_ == 0;
  if (job_.search_end() != v1::SEARCH_END_UNSPECIFIED) return false;
  const int limit = job_.options().max_trials();
  const bool mayPropose = !proposing_ && !spaceExhausted_ && (limit == 0 || trials_.size() < limit);
  return trials_.hasWaiting() || mayPropose;
}

v1::Task Tuning::newTask(v1::Task::Kind kind) {
  runClock();
  ++(kind == v1::Task::KIND_PREPARE ? preparations_ : measurements_);
  lastServed_ = Clock::now();
  v1::Task task;
  task.set_job_id(job_.id());
  task.set_kind(kind);
  task.set_time_limit_seconds(timeLimit(job_, kind));
  return task;
}

v1::Task Tuning::leasePreparation(const v1::Machine& machine) {
  if (job_.state() == v1::JOB_STATE_QUEUED) {
    job_.set_state(v1::JOB_STATE_RUNNING);
    *job_.mutable_machine() = machine;
    save();
  }
  v1::Task task = newTask(v1::Task::KIND_PREPARE);
  *task.mutable_spec() = spec_;
  if (job_.has_baseline()) *task.mutable_earlier_baseline() = job_.baseline();
  return task;
}

bool Tuning::needsProposal() const {
  return job_.phase() == v1::PHASE_SEARCH && !trials_.hasWaiting();
}

std::function<Proposal()> Tuning::beginProposal() {
  runClock();
  proposing_ = true;
  const bool fresh = proposer_ == nullptr;
  try {
    // Another seed, in case the last one's choices killed its engine.
    const uint64_t seed = job_.options().seed() + proposersLost_;
    if (fresh) proposer_ = std::make_shared<Proposer>(spec_, job_.machine(), seed);
  } catch (const SystemError& error) {
    return [failure = failureOf(error)] { return Proposal{.failure = failure}; };
  }
  return [proposer = proposer_, observations = trials_.takeObservations(fresh)] {
    return proposer->propose(observations);
  };
}

void Tuning::endProposal(const Proposal& proposal) {
  runClock();
  proposing_ = false;
  if (job_.search_end() != v1::SEARCH_END_UNSPECIFIED) return;
  if (proposal.failure) {
    replaceProposer(*proposal.failure);
  } else if (!proposal.candidate) {
    spaceExhausted_ = true;
  } else if (trials_.knows(proposal.candidate->recipe())) {
    // A new engine has not been told of the trials that are still open.
    spaceExhausted_ = ++repeatsInARow_ >= kMaxRepeatsInARow;
  } else {
    repeatsInARow_ = 0;
    store_.saveTrial(job_, trials_.add(*proposal.candidate));
    return;
  }
  advance();
}

void Tuning::replaceProposer(const v1::Failure& failure) {
  spdlog::warn("job {}: its search failed: {}", job_.id(), failure.message());
  proposer_.reset();
  if (++proposersLost_ < kMaxProposersLost) return;
  if (trials_.size() == 0) return fail(failure);
  warn("the search ended early, since its engine kept failing:\n" + failure.message());
  endSearch(v1::SEARCH_END_ERROR);
}

v1::Task Tuning::leaseTask() {
  const bool confirming = job_.phase() == v1::PHASE_CONFIRM;
  const v1::Trial& trial = confirming ? job_.leader() : trials_.takeWaiting();
  v1::Task task = newTask(confirming ? v1::Task::KIND_CONFIRM : v1::Task::KIND_TRIAL);
  task.set_trial(trial.number());
  task.set_recipe(trial.candidate().recipe());
  if (!confirming) task.set_best_seconds(secondsToBeat(job_));
  return task;
}

void Tuning::abandon(const Lease& lease) {
  runClock();
  --(lease.task.kind() == v1::Task::KIND_PREPARE ? preparations_ : measurements_);
  if (lease.task.kind() == v1::Task::KIND_TRIAL) trials_.putBack(lease.task.trial());
  advance();
}

void Tuning::complete(const Lease& lease, const v1::TaskResult& result) {
  runClock();
  --(lease.task.kind() == v1::Task::KIND_PREPARE ? preparations_ : measurements_);
  for (const std::string& warning : result.warnings()) warn(warning);
  if (result.has_failure()) return fail(result.failure());
  switch (lease.task.kind()) {
    case v1::Task::KIND_PREPARE: completePreparation(lease, result); break;
    case v1::Task::KIND_TRIAL: completeTrial(lease, result); break;
    default: completeConfirmation(lease, result);
  }
  advance();
}

void Tuning::completePreparation(const Lease& lease, const v1::TaskResult& result) {
  if (job_.phase() != v1::PHASE_BASELINE) return;
  job_.set_baseline_seconds(secondsSince(lease.since));
  *job_.mutable_baseline() = result.measurement();
  job_.set_phase(v1::PHASE_SEARCH);
  save();
}

void Tuning::completeTrial(const Lease& lease, const v1::TaskResult& result) {
  const double seconds = secondsSince(lease.since);
  trialSeconds_ = trialSeconds_ == 0 ? seconds : 0.75 * trialSeconds_ + 0.25 * seconds;
  recordTrial(lease, result, "");
}

void Tuning::completeConfirmation(const Lease& lease, const v1::TaskResult& result) {
  job_.set_confirm_seconds(job_.confirm_seconds() + secondsSince(lease.since));
  if (result.outcome() != v1::OUTCOME_OK) {
    job_.set_failed_confirmations(job_.failed_confirmations() + 1);
    return recordTrial(lease, result, "on confirming: ");
  }
  if (!result.beats_baseline()) {
    return keepOriginal("timed against the original, the leader did not win beyond the noise",
                        result.baseline());
  }
  v1::Result answer;
  answer.set_trial(lease.task.trial());
  answer.set_recipe(lease.task.recipe());
  *answer.mutable_baseline() = result.baseline();
  *answer.mutable_best() = result.measurement();
  *answer.mutable_checks() = result.checks();
  conclude(answer, result.code());
}

void Tuning::recordTrial(const Lease& lease, const v1::TaskResult& result,
                         const std::string& prefix) {
  v1::Trial trial = trials_.at(lease.task.trial());
  trial.set_outcome(result.outcome());
  trial.set_detail(prefix + result.detail());
  trial.clear_measurement();
  if (result.outcome() == v1::OUTCOME_OK) *trial.mutable_measurement() = result.measurement();
  trial.set_worker(lease.worker);
  trial.set_finished_at_seconds(job_.used_seconds());
  if (result.outcome() == v1::OUTCOME_WRONG_RESULT) {
    spdlog::error("job {}: wrong result, a bug in tunectl, from `{}`: {}", job_.id(),
                  lease.task.recipe(), trial.detail());
  }
  trials_.finish(trial);
  trials_.summarise(job_);
  job_.set_revision(job_.revision() + 1);
  store_.saveTrial(job_, trial);
}

void Tuning::tick() {
  runClock();
  if (orphanedUntil_ && Clock::now() >= *orphanedUntil_) return cancel();
  advance();
}

void Tuning::interrupt() {
  if (!job_.has_leader()) return cancel();
  endSearch(v1::SEARCH_END_INTERRUPTED);
  advance();
}

void Tuning::endSearch(v1::SearchEnd end) {
  if (job_.search_end() != v1::SEARCH_END_UNSPECIFIED) return;
  job_.set_search_end(end);
  if (proposer_) proposer_->abort();
  proposer_.reset();
  save();
}

/// Moves on to whatever phase is due.
void Tuning::advance() {
  if (hasEnded(job_)) return;
  if (job_.phase() == v1::PHASE_SEARCH) {
    if (const std::optional<v1::SearchEnd> end = searchShouldEnd(job_, trialSeconds_)) {
      endSearch(*end);
    } else if (spaceExhausted_ && !trials_.hasWaiting()) {
      endSearch(v1::SEARCH_END_SPACE);
    }
    if (job_.search_end() == v1::SEARCH_END_UNSPECIFIED || measurements_ > 0) return;
    job_.set_phase(v1::PHASE_CONFIRM);
    save();
  }
  if (job_.phase() != v1::PHASE_CONFIRM) return;
  if (job_.trials() == 0) {
    keepOriginal("there was no candidate to try", job_.baseline());
  } else if (!job_.has_leader()) {
    keepOriginal("every candidate failed", job_.baseline());
  } else if (job_.failed_confirmations() >= kMaxFailedConfirmations) {
    keepOriginal(
        fmt::format("the {} fastest candidates each failed on confirming", kMaxFailedConfirmations),
        job_.baseline());
  }
}

void Tuning::keepOriginal(const std::string& reason, const v1::Measurement& baseline) {
  v1::Result answer;
  *answer.mutable_baseline() = baseline;
  *answer.mutable_best() = baseline;
  answer.set_why_original(reason);
  conclude(answer, std::nullopt);
}

void Tuning::conclude(const v1::Result& result, const std::optional<v1::TunedCode>& code) {
  const std::optional<v1::Job> stored = store_.best(job_.key(), job_.machine().machine_class());
  job_.set_best_job_id(!stored || improvesOn(result, stored->result()) ? job_.id() : stored->id());
  *job_.mutable_result() = result;
  job_.set_state(v1::JOB_STATE_DONE);
  job_.set_revision(job_.revision() + 1);
  store_.saveResult(job_, code);
}

void Tuning::cancel() {
  job_.set_state(v1::JOB_STATE_CANCELLED);
  save();
}

void Tuning::fail(const v1::Failure& failure) {
  job_.set_state(v1::JOB_STATE_FAILED);
  *job_.mutable_failure() = failure;
  save();
}

void Tuning::warn(const std::string& warning) {
  if (job_.warnings_size() < kMaxWarnings && std::ranges::count(job_.warnings(), warning) == 0) {
    job_.add_warnings(warning);
  }
}

/// Comes before each change to what is under way, since the budget runs only while something is.
void Tuning::runClock() {
  const Clock::time_point now = Clock::now();
  const std::chrono::duration<double> passed = now - std::exchange(clockRead_, now);
  if (proposing_ || preparations_ + measurements_ > 0) {
    job_.set_used_seconds(job_.used_seconds() + passed.count());
  }
}

void Tuning::save() {
  job_.set_revision(job_.revision() + 1);
  store_.saveJob(job_);
}

}  // namespace tunectl::server
