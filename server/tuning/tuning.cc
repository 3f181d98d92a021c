#include "server/tuning/tuning.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <climits>
#include <ctime>

#include "proto/build_command.h"
#include "proto/records.h"
#include "proto/refusal.h"
#include "server/tuning/policy.h"
#include "server/tuning/precedents.h"

namespace tunectl::server {
namespace {

constexpr int kMaxProposersLost = 3;
constexpr int kMaxWorkersLost = 3;
/// So many are proposed at once, and compiled side by side. More would each know too little.
constexpr int kMostInBatch = 4;
/// Unless more workers than that would stand idle.
constexpr int kMostForIdleWorkers = 32;
constexpr int kMaxRepeatsInARow = 1000;
constexpr int kMaxWarnings = 20;

}  // namespace

Tuning::Tuning(db::Store& store, v1::Job job, std::shared_ptr<const Upload> captured,
               bool confinesEngine)
    : store_(store),
      job_(std::move(job)),
      spec_(store.spec(job_.id())),
      captured_(std::move(captured)),
      trials_(store.allTrials(job_.id())),
      confinesEngine_(confinesEngine) {
  if (job_.captured() && job_.why_seeded().empty() && !captured_)
    giveUpCaptured("a captured call is gone once its job ends or its server stops");
  if (job_.phase() == v1::PHASE_CONFIRM) beginFinals();
}

Tuning::~Tuning() {
  if (proposer_) proposer_->abort();
}

/// How many more candidates may be added.
int Tuning::room() const {
  const int limit = job_.options().max_trials();
  return limit == 0 ? INT_MAX : limit - trials_.size();
}

bool Tuning::hasWork() const {
  if (orphanedUntil_ || hasEnded(job_)) return false;
  if (job_.phase() == v1::PHASE_BASELINE) return preparations_ == 0;
  if (job_.phase() == v1::PHASE_CONFIRM) return measurements_ == 0;
  if (job_.search_end() != v1::SEARCH_END_UNSPECIFIED) return false;
  const int limit = job_.options().max_trials();
  if (limit > 0 && job_.trials() + measurements_ >= limit) return false;
  return trials_.hasWaiting() || (!proposing_ && !spaceExhausted_ && room() > 0);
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

v1::Task Tuning::leasePreparation(const v1::Worker& worker) {
  if (!job_.has_baseline()) {
    job_.set_state(v1::JOB_STATE_RUNNING);
    *job_.mutable_machine() = worker.machine();
    job_.clear_unavailable();
    for (const v1::Checkup::Finding& finding : worker.checkup().metrics()) {
      if (!finding.good()) *job_.add_unavailable() = finding;
    }
    save();
  }
  v1::Task task = newTask(v1::Task::KIND_PREPARE);
  task.set_objective(job_.options().objective());
  task.set_spare_seconds(spareSeconds(job_, task.kind(), 0));
  *task.mutable_compiler() = job_.options().compiler();
  if (!worker.unconfined().empty())
    warn(fmt::format("worker {} does not confine the code that it runs: {}", worker.node(),
                     worker.unconfined()));
  *task.mutable_spec() = spec_;
  task.set_meaning(job_.key().meaning());
  task.set_has_captured(captured_ != nullptr);
  if (job_.has_baseline()) {
    *task.mutable_earlier_baseline() = job_.baseline();
    return task;
  }
  task.set_analysis_seconds(analysisSeconds(job_));
  for (const auto& [threads, roof] : store_.roofsByThreads(job_.machine().machine_class()))
    task.add_known_roofs(threads);
  return task;
}

bool Tuning::needsProposal() const {
  return job_.phase() == v1::PHASE_SEARCH && !trials_.hasWaiting();
}

std::function<Proposal()> Tuning::beginProposal(int staff) {
  runClock();
  proposing_ = true;
  const bool fresh = proposer_ == nullptr;
  if (fresh) {
    // Another seed, in case the last one's choices killed its engine.
    const uint64_t seed = job_.options().seed() + proposersLost_;
    proposer_ = std::make_shared<Proposer>(spec_, job_.machine(), job_.roof(), seed,
                                           job_.options().strategy(), confinesEngine_);
  }
  v1::ProposeRequest request = trials_.takeObservations(job_.options().objective(), fresh);
  const int idle = std::min(staff - preparations_ - measurements_, kMostForIdleWorkers);
  request.set_count(
      std::min(room(), std::max(idle, std::min(job_.machine().cores(), kMostInBatch))));
  if (fresh) {
    for (const v1::Choices& choices : choicesElsewhere(store_, job_))
      *request.add_suggestions() = choices;
  }
  return [proposer = proposer_, request] { return proposer->propose(request); };
}

void Tuning::endProposal(const Proposal& proposal) {
  runClock();
  proposing_ = false;
  if (job_.search_end() != v1::SEARCH_END_UNSPECIFIED) return;
  if (proposal.failure) {
    replaceProposer(*proposal.failure);
  } else if (proposal.candidates.empty()) {
    spaceExhausted_ = true;
  }
  for (const v1::Candidate& candidate : proposal.candidates) {
    // A new engine has not been told of the trials that are still open.
    repeatsInARow_ = trials_.knows(candidate.recipe()) ? repeatsInARow_ + 1 : 0;
    spaceExhausted_ = repeatsInARow_ >= kMaxRepeatsInARow;
    if (repeatsInARow_ == 0) store_.saveTrial(job_, trials_.add(candidate));
  }
  if (!trials_.hasWaiting()) advance();
}

void Tuning::replaceProposer(const v1::Failure& failure) {
  spdlog::warn("job {}: its search failed: {:?}", job_.id(), failure.message());
  proposer_.reset();
  if (++proposersLost_ < kMaxProposersLost) return;
  if (trials_.size() == 0) return fail(failure);
  warn("the search ended early, since its engine kept failing:\n" + failure.message());
  endSearch(v1::SEARCH_END_ERROR);
}

v1::Task Tuning::leaseTask(const std::string& worker, bool isOnlyWorker) {
  v1::Task task = newTask(finals_ ? finals_->nextKind() : v1::Task::KIND_TRIAL);
  task.set_spare_seconds(spareSeconds(job_, task.kind(), trialSeconds_));
  if (finals_) {
    finals_->describeNext(task);
    if (job_.has_demands()) task.set_analysis_seconds(analysisSeconds(job_));
    return task;
  }
  const v1::Trial& trial = trials_.takeWaiting();
  task.set_trial(trial.number());
  task.set_recipe(trial.candidate().recipe());
  for (const std::string& recipe :
       trials_.waitingRecipes(isOnlyWorker ? job_.machine().cores() - 1 : 0)) {
    task.add_others(recipe);
  }
  if (job_.has_leader()) task.set_rival(job_.leader().candidate().recipe());
  // The search can learn from a first candidate that loses, if that costs little.
  const double drift = paces_.at(worker).drift();
  task.set_best_seconds(job_.has_leader()
                            ? job_.leader().measurement().seconds() * driftOf(job_.leader()) / drift
                            : std::max(job_.baseline().seconds() / drift, 1.0));
  return task;
}

void Tuning::takeBack(const Lease& lease) {
  runClock();
  --(lease.task.kind() == v1::Task::KIND_PREPARE ? preparations_ : measurements_);
  if (lease.task.kind() == v1::Task::KIND_TRIAL) trials_.putBack(lease.task.trial());
  advance();
}

/// While its only task was with a worker that never answered, the job had no worker.
void Tuning::refundSilence(const Lease& lease) {
  runClock();
  if (proposing_ || preparations_ + measurements_ > 1) return;
  const double silence = secondsSince(std::max(lease.since, lastAnswered_));
  job_.set_used_seconds(std::max(0.0, job_.used_seconds() - silence));
  if (job_.phase() == v1::PHASE_SEARCH && job_.search_end() == v1::SEARCH_END_BUDGET)
    job_.clear_search_end();
}

void Tuning::preempt(const Lease& lease) {
  preemptedSeconds_ = std::max(preemptedSeconds_, secondsSince(lease.since));
  refundSilence(lease);
  takeBack(lease);
}

void Tuning::lose(const Lease& lease) {
  refundSilence(lease);
  int lost = 0;
  if (lease.task.kind() == v1::Task::KIND_TRIAL) {
    lost = trials_.noteLoss(lease.task.trial());
    store_.saveTrial(job_, trials_.at(lease.task.trial()));
  } else if (auto& [count, last] = losses_[lease.task.kind()]; lease.since >= last) {
    // Workers that a failing network takes all at once are no evidence against the task.
    lost = ++count;
    last = Clock::now();
  }
  if (lost < kMaxWorkersLost) return takeBack(lease);
  spdlog::error("job {}: a task is retired, having cost {} workers, the last {}", job_.id(), lost,
                lease.worker);
  const std::string detail = fmt::format(
      "was retired: {} workers were lost while they held it, the last {}", lost, lease.worker);
  v1::TaskResult result;
  result.mutable_ran()->set_outcome(v1::OUTCOME_CRASH);
  result.mutable_ran()->set_detail(detail);
  if (lease.task.kind() == v1::Task::KIND_PREPARE) {
    result.mutable_failure()->set_message(
        render({.cause = "the job " + detail,
                .remedy = "if that was not its fault, use `tunectl resume`"}));
    return fail(result.failure());
  }
  complete(lease, result);
}

void Tuning::complete(const Lease& lease, const v1::TaskResult& result) {
  runClock();
  losses_.erase(lease.task.kind());
  --(lease.task.kind() == v1::Task::KIND_PREPARE ? preparations_ : measurements_);
  for (const std::string& warning : result.ran().warnings()) warn(warning);
  lastAnswered_ = Clock::now();
  if (result.has_failure()) return failOriginal(lease, result.failure());
  switch (lease.task.kind()) {
    case v1::Task::KIND_PREPARE: completePreparation(lease, result); break;
    case v1::Task::KIND_TRIAL: completeTrial(lease, result.ran()); break;
    default: completeFinal(lease, result);
  }
  if (lease.task.kind() == v1::Task::KIND_PREPARE) endIfUntunable(result.ran());
  advance();
}

/// Want of memory also shows as a crash or a timeout, so whatever the original does is worth trying
/// with more. Once a worker has prepared the job, another's failure to do so is that worker's own.
void Tuning::failOriginal(const Lease& lease, const v1::Failure& failure) {
  failures_[lease.worker] = failure;
  if (lease.task.kind() == v1::Task::KIND_TRIAL) trials_.putBack(lease.task.trial());
  if (lease.task.kind() != v1::Task::KIND_PREPARE ||
      (failure.bad_input() && !job_.has_baseline())) {
    tooLittleMemory_ = std::max(tooLittleMemory_.value_or(0), lease.memoryBytes);
    return;
  }
  if (failures_.size() >= kMaxWorkersLost && !job_.has_baseline()) return fail(failure);
  warn(fmt::format("worker {} could not prepare the job:\n{}", lease.worker, failure.message()));
  save();
}

const v1::Failure* Tuning::failureOn(const std::string& worker) const {
  const auto found = failures_.find(worker);
  return found == failures_.end() ? nullptr : &found->second;
}

bool Tuning::rulesOut(const v1::Worker& worker) const {
  // Nodes of one build differ a little in what Linux leaves them.
  return failures_.contains(worker.name()) ||
         (tooLittleMemory_ &&
          worker.machine().memory_bytes() <= *tooLittleMemory_ + *tooLittleMemory_ / 20);
}

/// Workers that have the call go on with it, but no result is then said to be from it. Once the
/// call has shaped the search, the job stays marked by it, so that nothing of it is lent.
void Tuning::giveUpCaptured(const std::string& reason) {
  captured_.reset();
  if (!job_.has_baseline()) job_.set_captured(false);
  job_.set_why_seeded(reason);
}

void Tuning::completePreparation(const Lease& lease, const v1::TaskResult& result) {
  if (captured_ && !result.ran().why_seeded().empty()) giveUpCaptured(result.ran().why_seeded());
  const double ownSeconds = result.ran().measurement().seconds();
  if (!compiler_) compiler_ = result.ran().compiler();
  const bool isComparable = job_.has_baseline() && compiler_ == result.ran().compiler();
  paces_[lease.worker] =
      Pace(isComparable && ownSeconds > 0 ? job_.baseline().seconds() / ownSeconds : 1);
  if (job_.phase() != v1::PHASE_BASELINE) return;
  job_.set_baseline_seconds(secondsSince(lease.since));
  *job_.mutable_baseline() = result.ran().measurement();
  const std::string& machineClass = job_.machine().machine_class();
  if (result.has_roof()) store_.saveRoof(machineClass, result.roof());
  const std::map<int, v1::Roof> roofs = store_.roofsByThreads(machineClass);
  if (const auto roof = roofs.find(result.demands().threads()); roof != roofs.end()) {
    *job_.mutable_roof() = roof->second;
    *job_.mutable_demands() = result.demands();
  }
  if (const std::optional<double> needed = budgetNeeded(job_)) {
    warn(
        fmt::format("one call of the original takes about {:.1f} s, so this job may pass its "
                    "budget unless the gain is large; the least that is sure to do is {:.0f} s",
                    fullSecondsOf(job_.baseline()), *needed));
  }
  job_.set_phase(v1::PHASE_SEARCH);
  save();
  for (const v1::Candidate& candidate : storedCandidates(store_, job_)) {
    if (room() > 0 && !trials_.knows(candidate.recipe())) {
      store_.saveTrial(job_, trials_.add(candidate));
    }
  }
}

void Tuning::completeTrial(const Lease& lease, const v1::RunReply& ran) {
  const double seconds = secondsSince(lease.since);
  trialSeconds_ = trialSeconds_ == 0 ? seconds : 0.85 * trialSeconds_ + 0.15 * seconds;
  recordTrial(lease, ran, "");
}

void Tuning::completeFinal(const Lease& lease, const v1::TaskResult& result) {
  job_.set_confirm_seconds(job_.confirm_seconds() + secondsSince(lease.since));
  const v1::RunReply& ran = result.ran();
  if (lease.task.kind() == v1::Task::KIND_RACE) {
    if (ran.outcome() != v1::OUTCOME_OK) warn("the finalists were not raced: one " + ran.detail());
    finals_->recordRace(ran);
  } else if (ran.outcome() == v1::OUTCOME_OK) {
    finals_->recordConfirmation(lease.task.trial(), result, lease.worker, lease.version);
  } else {
    job_.set_failed_confirmations(job_.failed_confirmations() + 1);
    recordTrial(lease, ran, "on confirming: ");
    finals_->recordFailure(lease.task.trial(), ran);
  }
}

void Tuning::recordTrial(const Lease& lease, const v1::RunReply& ran, const std::string& prefix) {
  v1::Trial trial = trials_.at(lease.task.trial());
  trial.set_outcome(ran.outcome() == v1::OUTCOME_UNSPECIFIED ? v1::OUTCOME_CRASH : ran.outcome());
  trial.set_detail(prefix + ran.detail());
  trial.clear_measurement();
  if (ran.outcome() == v1::OUTCOME_OK) {
    *trial.mutable_measurement() = ran.measurement();
    trial.set_compile_seconds(ran.compile_seconds());
    if (ran.has_rival()) *trial.mutable_rival() = ran.rival();
    trial.set_drift(
        paces_.at(lease.worker)
            .driftOf(ran, trials_.secondsOf(lease.task.rival()), trials_.leastSeconds()));
  }
  trial.set_worker(lease.worker);
  trial.set_finished_at_seconds(job_.used_seconds());
  trial.set_finished_unix_seconds(std::time(nullptr));
  if (ran.outcome() == v1::OUTCOME_WRONG_RESULT) {
    spdlog::error("job {}: wrong result on worker {}, a bug in tunectl, from `{}`: {:?}", job_.id(),
                  lease.worker, lease.task.recipe(), trial.detail());
  }
  trials_.finish(trial);
  trials_.summarise(job_);
  job_.set_revision(job_.revision() + 1);
  store_.saveTrial(job_, trial);
}

void Tuning::tick() {
  runClock();
  if (!orphanedUntil_ || Clock::now() < *orphanedUntil_) return advance();
  warn(fmt::format(
      "job {0} was cancelled, since its client left or fell silent; `tunectl resume {0}` "
      "continues it",
      job_.id()));
  cancel();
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
    beginFinals();
  }
  if (finals_ && finals_->areOver()) conclude();
}

void Tuning::endIfUntunable(const v1::RunReply& prepared) {
  const std::string reason =
      lacksOptimisation(job_.options().compiler(), spec_.source())
          ? "this command does not optimise, and a tuned file then runs its original loops. Build "
            "with -O2, or with CMake's -DCMAKE_BUILD_TYPE=Release"
          : prepared.why_untunable();
  if (reason.empty()) return;
  compiler_ = prepared.compiler();
  beginFinals();
  finals_->concede(reason);
  conclude();
}

void Tuning::beginFinals() {
  finals_.emplace(job_, trials_, storedRecipes(store_, job_),
                  compiler_.value_or(toString(job_.options().compiler())));
}

/// A result says nothing of another command's builds, or of other data, and the latest are the
/// user's own.
bool Tuning::displaces(const Finals::Answer& answer, const v1::Job& holder) const {
  const v1::Result& result = answer.result;
  const v1::Result& stored = holder.result();
  if (lacksOptimisation(job_.options().compiler(), spec_.source())) return false;
  if (result.compiler() != stored.compiler() && !job_.options().compiler().words().empty()) {
    return !result.compiler().empty();
  }
  if (result.captured() != stored.captured() || (result.captured() && holder.id() != job_.id()))
    return true;
  if (answer.wasStored) return result.recipe() != stored.recipe();
  return answer.beatStored || improvesOn(result, stored);
}

void Tuning::conclude() {
  std::map<v1::Objective, v1::Result> results;
  // What a resumed job holds as its key's best stays, unless it is beaten.
  for (const v1::Result* earlier : resultsOf(job_)) {
    const auto holder =
        store_.best(job_.key(), job_.machine().machine_class(), earlier->objective());
    if (!holder || holder->id() != job_.id()) continue;
    (results[earlier->objective()] = *earlier).set_best_job_id(job_.id());
  }
  std::map<v1::Objective, v1::TunedCode> code;
  for (Finals::Answer& answer : finals_->answers()) {
    v1::Result& result = answer.result;
    result.set_captured(job_.captured() && job_.why_seeded().empty());
    const std::optional<v1::Job> stored =
        store_.best(job_.key(), job_.machine().machine_class(), result.objective());
    const bool replaces = !stored || displaces(answer, *stored);
    if (!replaces && stored->id() == job_.id()) continue;
    result.set_best_job_id(replaces ? job_.id() : stored->id());
    if (isTuned(result)) code[result.objective()] = answer.code;
    results[result.objective()] = result;
  }
  job_.clear_other_results();
  for (const auto& [objective, result] : results) {
    const bool isOwn = objective == job_.options().objective();
    *(isOwn ? job_.mutable_result() : job_.add_other_results()) = result;
  }
  job_.set_best_job_id(job_.result().best_job_id());
  end(v1::JOB_STATE_DONE);
  store_.saveResults(job_, code);
}

void Tuning::cancel() { end(v1::JOB_STATE_CANCELLED); }

void Tuning::fail(const v1::Failure& failure) {
  *job_.mutable_failure() = failure;
  end(v1::JOB_STATE_FAILED);
}

void Tuning::end(v1::JobState state) {
  job_.set_state(state);
  job_.set_ended_unix_seconds(std::time(nullptr));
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
