#include "server/scheduler.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <ctime>

#include "base/host.h"
#include "proto/records.h"
#include "proto/refusal.h"

namespace tunectl::server {
namespace {

constexpr size_t kMaxUnfinishedJobs = 1000;
constexpr double kMaxBudgetSeconds = 7 * 24 * 3600;
constexpr double kMaxWaitSeconds = 10;
constexpr int kMaxJobsListed = 10'000;
constexpr int kTrialsPerPage = 1000;

v1::Job newJob(const v1::SubmitRequest& request) {
  const double budget = request.options().budget_seconds();
  if (!(budget > 0 && budget <= kMaxBudgetSeconds)) {
    throw InputError("a budget must be above zero, and at most 168h");
  }
  if (request.options().max_trials() < 0) throw InputError("the number of trials is negative");
  if (!v1::Objective_IsValid(request.options().objective())) {
    throw InputError("the server does not know that objective", "upgrade the server");
  }
  v1::Job job;
  job.set_state(v1::JOB_STATE_QUEUED);
  job.set_file(request.spec().source().main().path());
  *job.mutable_key() = keyOf(request.spec(), request.meaning());
  *job.mutable_options() = request.options();
  job.set_submitted_unix_seconds(std::time(nullptr));
  job.set_note(request.spec().source().note());
  job.set_version(version());
  return job;
}

}  // namespace

template <typename Action>
auto Scheduler::read(const Action& action) {
  Lock lock(mutex_);
  checkRunning();
  return action(lock);
}

template <typename Action>
auto Scheduler::change(const Action& action) {
  return read([&](Lock& lock) {
    try {
      return action(lock);
    } catch (const InputError&) {
      throw;
    } catch (const Unavailable&) {
      throw;
    } catch (const std::exception& error) {
      if (fault_.empty()) fault_ = fmt::format("the server has stopped: {}", error.what());
      changed_.notify_all();
      throw SystemError(fault_);
    }
  });
}

Scheduler::Scheduler(db::Store& store, double graceSeconds)
    : store_(store), graceSeconds_(graceSeconds) {
  for (const v1::Job& job : store.unfinishedJobs()) {
    Tuning& tuning = tunings_.try_emplace(job.id(), store, job).first->second;
    if (!job.options().session().empty()) tuning.orphan(secondsFromNow(graceSeconds));
    spdlog::info("job {}: continues after {} trials", job.id(), job.trials());
  }
}

void Scheduler::checkRunning() const {
  if (!fault_.empty()) throw SystemError(fault_);
  if (stopped_) throw Unavailable("the server is stopping");
}

/// Follows every change: forgets the jobs that have ended, and wakes whoever waits.
void Scheduler::settle() {
  std::erase_if(tunings_, [](const auto& entry) {
    const v1::Job& job = entry.second.job();
    if (!hasEnded(job)) return false;
    spdlog::info("job {}: {} after {} trials", job.id(), nameOf(job.state()), job.trials());
    return true;
  });
  changed_.notify_all();
}

v1::Job Scheduler::currentRecord(int64_t id) {
  if (const auto found = tunings_.find(id); found != tunings_.end()) {
    v1::Job job = found->second.job();
    job.set_waiting_for(pool_.waitingFor(found->second));
    return job;
  }
  std::optional<v1::Job> stored = store_.job(id);
  if (!stored) throw InputError(fmt::format("there is no job {}", id), "see `tunectl jobs`");
  return *stored;
}

void Scheduler::attach(const std::string& session) {
  change([&](Lock&) {
    sessions_.insert(session);
    hadClients_ = true;
    for (auto& [id, tuning] : tunings_) {
      if (tuning.job().options().session() == session) tuning.adopt();
    }
    settle();
  });
}

void Scheduler::detach(const std::string& session, bool mayReturn) {
  change([&](Lock&) {
    sessions_.erase(sessions_.find(session));
    for (auto& [id, tuning] : tunings_) {
      if (tuning.job().options().session() != session || sessions_.contains(session)) continue;
      tuning.orphan(secondsFromNow(mayReturn ? graceSeconds_ : 0));
      tuning.tick();
    }
    settle();
  });
}

v1::Job Scheduler::submit(const v1::SubmitRequest& request) {
  return change([&](Lock&) {
    v1::Job job = newJob(request);
    v1::JobOptions& options = *job.mutable_options();
    if (!options.session().empty() && !sessions_.contains(options.session())) {
      throw Unavailable("the session is not attached");
    }
    if (tunings_.size() >= kMaxUnfinishedJobs) {
      throw InputError(fmt::format("the server already holds {} unfinished jobs", tunings_.size()),
                       "wait for some to end, or cancel some");
    }
    if (options.machine_class().empty() && pool_.hasClass(request.preferred_class())) {
      options.set_machine_class(request.preferred_class());
    }
    pool_.requireCapableWorker(job);
    job = store_.addJob(job, request.spec());
    tunings_.try_emplace(job.id(), store_, job);
    spdlog::info("job {}: submitted, {}", job.id(), variantOf(job.key()));
    settle();
    return currentRecord(job.id());
  });
}

v1::Job Scheduler::awaitJob(const v1::GetJobRequest& request) {
  return read([&](Lock& lock) {
    if (!request.session().empty() && !sessions_.contains(request.session())) {
      throw Unavailable("the session is not attached");
    }
    const double wait = request.wait_seconds() > 0 ? request.wait_seconds() : 0;
    changed_.wait_until(lock, secondsFromNow(std::min(wait, kMaxWaitSeconds)), [&] {
      checkRunning();
      const auto found = tunings_.find(request.id());
      return found == tunings_.end() || found->second.job().revision() != request.revision();
    });
    return currentRecord(request.id());
  });
}

v1::Job Scheduler::stopJob(const v1::StopJobRequest& request) {
  return change([&](Lock&) {
    if (const auto found = tunings_.find(request.id()); found != tunings_.end()) {
      request.confirm_leader() ? found->second.interrupt() : found->second.cancel();
      settle();
    }
    return currentRecord(request.id());
  });
}

v1::JobList Scheduler::listJobs(const v1::ListJobsRequest& request) {
  return read([&](Lock&) {
    v1::JobList list;
    for (const v1::Job& job : store_.newestJobs(std::clamp(request.limit(), 1, kMaxJobsListed))) {
      *list.add_jobs() = hasEnded(job) ? job : currentRecord(job.id());
    }
    return list;
  });
}

v1::TrialList Scheduler::listTrials(const v1::ListTrialsRequest& request) {
  return read([&](Lock&) {
    const std::vector<v1::Trial> trials =
        store_.finishedTrials(request.job_id(), request.after_number(), kTrialsPerPage);
    v1::TrialList list;
    list.mutable_trials()->Add(trials.begin(), trials.end());
    return list;
  });
}

v1::JobList Scheduler::listResults(const v1::ListResultsRequest& request) {
  return read([&](Lock&) {
    const std::vector<v1::Job> jobs = store_.bests(request.meaning(), request.objective());
    v1::JobList list;
    list.mutable_jobs()->Add(jobs.begin(), jobs.end());
    return list;
  });
}

v1::StoredCode Scheduler::code(const v1::GetCodeRequest& request) {
  return read([&](Lock&) {
    const v1::Job job = currentRecord(request.job_id());
    const v1::Objective objective =
        request.has_objective() ? request.objective() : job.options().objective();
    v1::StoredCode stored;
    if (const auto code = store_.code(job.id(), objective)) *stored.mutable_code() = *code;
    if (request.with_spec()) *stored.mutable_spec() = store_.spec(job.id());
    return stored;
  });
}

v1::WorkerList Scheduler::listWorkers() {
  return read([&](Lock&) { return pool_.list(); });
}

v1::Roof Scheduler::roof(const v1::GetRoofRequest& request) {
  return read(
      [&](Lock&) { return store_.roofsByThreads(request.machine_class())[request.threads()]; });
}

int64_t Scheduler::join(const v1::Worker& worker) {
  return read([&](Lock&) {
    spdlog::info("worker {}: joined, class {}", worker.name(), worker.machine().machine_class());
    return pool_.join(worker);
  });
}

void Scheduler::update(const v1::Worker& worker) {
  read([&](Lock&) { pool_.update(worker); });
}

void Scheduler::leave(int64_t workerId) {
  change([&](Lock&) {
    const Slot& slot = pool_.at(workerId);
    spdlog::info("worker {}: left", slot.worker.name());
    const auto found = tunings_.find(slot.jobId);
    if (slot.lease && found != tunings_.end()) found->second.abandon(*slot.lease);
    pool_.leave(workerId);
    settle();
  });
}

std::optional<v1::Order> Scheduler::awaitOrder(int64_t workerId, Deadline deadline) {
  return change([&](Lock& lock) {
    std::optional<v1::Order> order;
    changed_.wait_until(lock, deadline, [&] {
      checkRunning();
      order = nextOrder(pool_.at(workerId), lock);
      return order.has_value();
    });
    return order;
  });
}

std::optional<v1::Order> Scheduler::nextOrder(Slot& slot, Lock& lock) {
  while (true) {
    if (slot.jobId != 0 && !tunings_.contains(slot.jobId)) {
      slot.jobId = 0;
      v1::Order order;
      order.mutable_release();
      return order;
    }
    Tuning* tuning = pool_.jobFor(slot, tunings_);
    if (tuning == nullptr) return std::nullopt;
    if (slot.jobId != tuning->job().id() || !slot.prepared) {
      return assign(slot, tuning->leasePreparation(slot.worker));
    }
    if (!tuning->needsProposal()) return assign(slot, tuning->leaseTask());
    propose(slot, *tuning, lock);
  }
}

/// The worker's node stays reserved meanwhile: where it is the server's own, no proposal then
/// overlaps a measurement.
void Scheduler::propose(Slot& slot, Tuning& tuning, Lock& lock) {
  std::function<Proposal()> ask = tuning.beginProposal();
  slot.awaitingProposal = true;
  lock.unlock();
  const Proposal proposal = std::exchange(ask, nullptr)();
  lock.lock();
  slot.awaitingProposal = false;
  checkRunning();
  if (const auto found = tunings_.find(slot.jobId); found != tunings_.end()) {
    found->second.endProposal(proposal);
  }
  settle();
}

v1::Order Scheduler::assign(Slot& slot, v1::Task task) {
  task.set_lease(leaseNumbers_());
  v1::Order order;
  *order.mutable_task() = task;
  slot.jobId = task.job_id();
  slot.lastServed = Clock::now();
  slot.lease = Lease{.task = std::move(task), .worker = slot.worker.name()};
  settle();
  return order;
}

void Scheduler::report(const v1::TaskResult& result) {
  change([&](Lock&) {
    Slot* slot = pool_.holderOf(result.lease());
    if (slot == nullptr) return;
    const Lease lease = *std::exchange(slot->lease, std::nullopt);
    slot->prepared = result.prepared();
    if (lease.task.kind() == v1::Task::KIND_PREPARE) {
      slot->turnEnds = secondsFromNow(turnSeconds(secondsSince(lease.since)));
    }
    if (const auto found = tunings_.find(lease.task.job_id()); found != tunings_.end()) {
      slot->trials += lease.task.kind() == v1::Task::KIND_TRIAL ? 1 : 0;
      found->second.complete(lease, result);
    }
    settle();
  });
}

Scheduler::Activity Scheduler::tick(Deadline deadline) {
  return change([&](Lock& lock) {
    changed_.wait_until(lock, deadline);
    checkRunning();
    bool anyChanged = false;
    for (auto& [id, tuning] : tunings_) {
      const uint64_t revision = tuning.job().revision();
      try {
        if (tuning.job().state() == v1::JOB_STATE_QUEUED) pool_.requireCapableWorker(tuning.job());
        tuning.tick();
      } catch (const InputError& error) {
        tuning.fail(failureOf(error));
      }
      anyChanged |= tuning.job().revision() != revision;
    }
    if (anyChanged) settle();
    return Activity{.hasJobs = !tunings_.empty(), .hadClients = hadClients_};
  });
}

void Scheduler::failAllJobs(const v1::Failure& failure) {
  change([&](Lock&) {
    for (auto& [id, tuning] : tunings_) tuning.fail(failure);
    settle();
  });
}

bool Scheduler::stopIfIdle() {
  return read([&](Lock&) {
    stopped_ = tunings_.empty() && sessions_.empty();
    changed_.notify_all();
    return stopped_;
  });
}

void Scheduler::stop() {
  const Lock lock(mutex_);
  stopped_ = true;
  tunings_.clear();
  changed_.notify_all();
}

}  // namespace tunectl::server
