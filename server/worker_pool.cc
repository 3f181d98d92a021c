#include "server/worker_pool.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/host.h"
#include "proto/generator.h"
#include "proto/objective.h"
#include "proto/user_compiler.h"

namespace tunectl::server {
namespace {

bool isConfirming(const Tuning& tuning) { return tuning.job().phase() == v1::PHASE_CONFIRM; }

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

bool canServe(const v1::Worker& worker, const Tuning& tuning) {
  return suits(worker, tuning.job()) && tuning.failureOn(worker.name()) == nullptr;
}

/// Of a worker of the job's class; empty if it can serve the job.
std::string shortcomingOf(const Slot& slot, const Tuning& tuning) {
  const v1::JobOptions& options = tuning.job().options();
  if (!slot.obstacle.empty()) return "gets no leases, since " + slot.obstacle;
  if (canServe(slot.worker, tuning)) return "";
  if (suits(slot.worker, tuning.job())) return "could not prepare it";
  return obstacleTo(options.objective(), slot.worker.checkup().metrics()) == nullptr
             ? "does not allow its compiler"
             : "cannot measure its objective";
}

std::pair<std::string, std::string> shareKeyOf(const Tuning& tuning, const Slot& slot) {
  return {tuning.job().submitter(), slot.worker.machine().machine_class()};
}

}  // namespace

double turnSeconds(double preparationSeconds) { return std::max(60.0, 10 * preparationSeconds); }

int64_t WorkerPool::join(const v1::Worker& worker) {
  Slot& slot = slots_[++lastId_];
  slot.worker = worker;
  if (worker.generator() != codeGenerator()) {
    slot.obstacle = fmt::format(
        "it generates other code than the server: it is release {} with generator {:?}, and the "
        "server is release {} with generator {:?}",
        worker.version(), worker.generator(), version(), codeGenerator());
  }
  byNode_.emplace(worker.node(), &slot);
  return lastId_;
}

void WorkerPool::leave(int64_t id) {
  Slot& slot = slots_.at(id);
  assign(slot, nullptr);
  std::erase_if(byNode_, [&](const auto& entry) { return entry.second == &slot; });
  slots_.erase(id);
}

Slot* WorkerPool::holderOf(uint64_t lease) {
  for (auto& [id, slot] : slots_) {
    if (slot.lease && slot.lease->task.lease() == lease) return &slot;
  }
  return nullptr;
}

void WorkerPool::assign(Slot& slot, Tuning* tuning) {
  if (slot.tuning != nullptr) {
    if (--staff_[slot.tuning] == 0) staff_.erase(slot.tuning);
    --shares_[shareKeyOf(*slot.tuning, slot)].workers;
  }
  slot.tuning = tuning;
  slot.prepared = false;
  if (tuning == nullptr) return;
  ++staff_[tuning];
  ++shares_[shareKeyOf(*tuning, slot)].workers;
}

void WorkerPool::noteService(Slot& slot) {
  slot.lastServed = shares_[shareKeyOf(*slot.tuning, slot)].lastServed = Clock::now();
}

int WorkerPool::staffOf(const Tuning& tuning) const {
  const auto found = staff_.find(&tuning);
  return found == staff_.end() ? 0 : found->second;
}

/// A job that only needs confirming goes first. Then the user with the fewest other workers does,
/// and then that user's job with the fewest. Among those with none, it is who has waited longest.
WorkerPool::Claim WorkerPool::claimOf(const Tuning& tuning, const Slot& slot) const {
  const auto found = shares_.find(shareKeyOf(tuning, slot));
  Share share = found == shares_.end() ? Share() : found->second;
  if (slot.tuning != nullptr && slot.tuning->job().submitter() == tuning.job().submitter())
    --share.workers;
  const int staff = staffOf(tuning) - (slot.tuning == &tuning ? 1 : 0);
  return {!isConfirming(tuning), share.workers,
          share.workers == 0 ? share.lastServed : Clock::time_point(), staff,
          staff == 0 ? tuning.lastServed() : Clock::time_point()};
}

/// A worker without the job's compiler takes the job only where none of its class has it.
bool WorkerPool::leavesToAnother(const v1::Worker& worker, const Tuning& tuning) const {
  const v1::UserCompiler& compiler = tuning.job().options().compiler();
  return !allows(worker, compiler) && std::ranges::any_of(slots_, [&](const auto& entry) {
    const Slot& other = entry.second;
    return other.obstacle.empty() && !other.worker.draining() && allows(other.worker, compiler) &&
           canServe(other.worker, tuning);
  });
}

/// Changing jobs costs a preparation. So during its turn, a worker does it only for a job that has
/// nobody, and only if its own can spare it.
Tuning* WorkerPool::preferredJob(const Slot& slot, const std::vector<Tuning*>& wanting) const {
  if (!slot.obstacle.empty() || slot.worker.draining()) return nullptr;
  Tuning* const own = slot.tuning;
  const bool ownHasWork = own != nullptr && own->hasWork();
  const bool turnIsOver = own == nullptr || Clock::now() >= slot.turnEnds;
  Tuning* best = ownHasWork ? own : nullptr;
  for (Tuning* other : wanting) {
    if (other == own || !other->hasWork()) continue;
    const bool mayMove =
        staffOf(*other) == 0
            ? turnIsOver || !ownHasWork || isConfirming(*other) || staffOf(*own) > 1
            : turnIsOver && (own == nullptr || ownHasWork) && isWorthJoining(other->job());
    if (!mayMove || !canServe(slot.worker, *other) || leavesToAnother(slot.worker, *other))
      continue;
    if (best == nullptr || claimOf(*other, slot) < claimOf(*best, slot)) best = other;
  }
  return ownHasWork && isConfirming(*own) ? own : best;
}

Tuning* WorkerPool::jobFor(const Slot& slot, const std::vector<Tuning*>& wanting) const {
  Tuning* const preferred = preferredJob(slot, wanting);
  if (preferred == nullptr) return nullptr;
  // A node does one thing at a time, so that nothing of ours disturbs a measurement.
  const auto [first, last] = byNode_.equal_range(slot.worker.node());
  const bool mustWait = std::any_of(first, last, [&](const auto& entry) {
    const Slot& other = *entry.second;
    return other.isBusy() ||
           (other.lastServed < slot.lastServed && preferredJob(other, wanting) != nullptr);
  });
  return mustWait ? nullptr : preferred;
}

std::string WorkerPool::waitingFor(const Tuning& tuning) const {
  if (staffOf(tuning) > 0) return "";
  const v1::Job& job = tuning.job();
  std::string lack =
      classOf(job).empty() ? "a worker to join" : "a worker of class " + classOf(job);
  std::string example;
  for (const auto& [id, slot] : slots_) {
    if (!isOfClass(slot.worker, job)) continue;
    const std::string shortcoming = shortcomingOf(slot, tuning);
    if (shortcoming.empty()) return "a worker to come free";
    example = fmt::format("; {} {}", slot.worker.name(), shortcoming);
  }
  return lack + example;
}

bool WorkerPool::hasWorkerFor(const Tuning& tuning) const {
  return std::ranges::any_of(slots_, [&](const auto& entry) {
    return entry.second.obstacle.empty() && canServe(entry.second.worker, tuning);
  });
}

bool WorkerPool::requireCapableWorker(const v1::Job& job) const {
  const v1::Worker* unfit = nullptr;
  for (const auto& [id, slot] : slots_) {
    if (suits(slot.worker, job)) return true;
    if (isOfClass(slot.worker, job)) unfit = &slot.worker;
  }
  if (unfit == nullptr) return false;
  requireMeasurable(job.options().objective(), unfit->checkup().metrics(),
                    "worker " + unfit->name());
  requireAllowed(*unfit, job.options().compiler());
  return false;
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
    entry.mutable_worker()->clear_instance();
    if (slot.tuning != nullptr) entry.set_job_id(slot.tuning->job().id());
    entry.set_trials(slot.trials);
    entry.set_obstacle(slot.obstacle);
  }
  return list;
}

}  // namespace tunectl::server
