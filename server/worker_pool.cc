#include "server/worker_pool.h"

#include <algorithm>

#include "proto/objective.h"
#include "proto/user_compiler.h"

namespace tunectl::server {
namespace {

bool isConfirming(const Tuning& tuning) { return tuning.job().phase() == v1::PHASE_CONFIRM; }

/// Jobs that only need confirming go first, and then those that have waited longest.
bool isMoreUrgent(const Tuning& a, const Tuning& b) {
  return std::pair(!isConfirming(a), a.lastServed()) < std::pair(!isConfirming(b), b.lastServed());
}

/// Whether one more worker would have time to earn back what it spends on preparing.
bool isWorthJoining(const v1::Job& job) {
  return job.phase() == v1::PHASE_SEARCH &&
         job.options().budget_seconds() - job.used_seconds() > 4 * job.baseline_seconds();
}

const std::string& classOf(const v1::Job& job) {
  return job.has_machine() ? job.machine().machine_class() : job.options().machine_class();
}

bool isOfClass(const v1::Worker& worker, const v1::Job& job) {
  return classOf(job).empty() || classOf(job) == worker.machine().machine_class();
}

bool suits(const v1::Worker& worker, const v1::Job& job) {
  const v1::JobOptions& options = job.options();
  return isOfClass(worker, job) &&
         obstacleTo(options.objective(), worker.checkup().metrics()) == nullptr &&
         (!options.compiler().required() || allows(worker, options.compiler()));
}

}  // namespace

double turnSeconds(double preparationSeconds) { return std::max(60.0, 10 * preparationSeconds); }

int64_t WorkerPool::join(const v1::Worker& worker) {
  slots_[++lastId_].worker = worker;
  return lastId_;
}

Slot* WorkerPool::holderOf(uint64_t lease) {
  for (auto& [id, slot] : slots_) {
    if (slot.lease && slot.lease->task.lease() == lease) return &slot;
  }
  return nullptr;
}

bool WorkerPool::hasWorker(const Tuning& tuning) const {
  return std::ranges::any_of(
      slots_, [&](const auto& entry) { return entry.second.jobId == tuning.job().id(); });
}

Tuning* WorkerPool::preferredJob(const Slot& slot, Tunings& tunings) const {
  Tuning* unserved = nullptr;
  Tuning* joinable = nullptr;
  for (auto& [id, tuning] : tunings) {
    if (!tuning.hasWork() || !suits(slot.worker, tuning.job())) continue;
    const bool served = hasWorker(tuning);
    if (served && !isWorthJoining(tuning.job())) continue;
    Tuning*& choice = served ? joinable : unserved;
    if (choice == nullptr || isMoreUrgent(tuning, *choice)) choice = &tuning;
  }
  const auto found = tunings.find(slot.jobId);
  if (found == tunings.end()) return unserved != nullptr ? unserved : joinable;

  // Changing jobs costs a preparation, so a worker does it only for a job that has nobody.
  Tuning& own = found->second;
  if (!own.hasWork()) return unserved;
  const bool yields = unserved != nullptr && !isConfirming(own) &&
                      (isConfirming(*unserved) || Clock::now() >= slot.turnEnds);
  return yields ? unserved : &own;
}

Tuning* WorkerPool::jobFor(const Slot& slot, Tunings& tunings) const {
  // A node does one thing at a time, so that nothing of ours disturbs a measurement.
  for (const auto& [id, other] : slots_) {
    if (other.worker.node() != slot.worker.node()) continue;
    if (other.isBusy()) return nullptr;
    if (other.lastServed < slot.lastServed && preferredJob(other, tunings) != nullptr) {
      return nullptr;
    }
  }
  return preferredJob(slot, tunings);
}

std::string WorkerPool::waitingFor(const Tuning& tuning) const {
  if (hasWorker(tuning)) return "";
  const v1::Job& job = tuning.job();
  if (std::ranges::any_of(slots_, [&](const auto& one) { return suits(one.second.worker, job); })) {
    return "a worker to come free";
  }
  return classOf(job).empty() ? "a worker to join" : "a worker of class " + classOf(job);
}

void WorkerPool::requireCapableWorker(const v1::Job& job) const {
  const v1::Worker* unfit = nullptr;
  for (const auto& [id, slot] : slots_) {
    if (suits(slot.worker, job)) return;
    if (isOfClass(slot.worker, job)) unfit = &slot.worker;
  }
  if (unfit == nullptr) return;
  requireMeasurable(job.options().objective(), unfit->checkup().metrics(),
                    "worker " + unfit->name());
  requireAllowed(*unfit, job.options().compiler());
}

void WorkerPool::update(const v1::Worker& worker) {
  for (auto& [id, slot] : slots_) {
    if (slot.worker.name() == worker.name()) *slot.worker.mutable_checkup() = worker.checkup();
  }
}

bool WorkerPool::hasClass(const std::string& machineClass) const {
  return std::ranges::any_of(slots_, [&](const auto& entry) {
    return entry.second.worker.machine().machine_class() == machineClass;
  });
}

v1::WorkerList WorkerPool::list() const {
  v1::WorkerList list;
  for (const auto& [id, slot] : slots_) {
    v1::WorkerList::Entry& entry = *list.add_workers();
    *entry.mutable_worker() = slot.worker;
    entry.set_job_id(slot.jobId);
    entry.set_trials(slot.trials);
  }
  return list;
}

}  // namespace tunectl::server
