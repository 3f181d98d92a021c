#include "server/worker_pool.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/host.h"
#include "proto/generator.h"
#include "proto/objective.h"
#include "proto/user_compiler.h"

namespace tunectl::server {
namespace {

/// The least that a user's turn is worth, and how long one with no worker waits for a task to end.
constexpr double kShortTurnSeconds = 10;

/// How far its owner must be behind another user for the job to take that one's only worker. It
/// then keeps the worker for at least as long, which pays for preparing, or ends a task that was
/// stopped.
double stakeOf(const Tuning& tuning) {
  return std::max(
      {kShortTurnSeconds, 4 * tuning.job().baseline_seconds(), 2 * tuning.preemptedSeconds()});
}

const std::string& ownerOf(const Tuning& tuning) { return tuning.job().owner(); }

const std::string& classOf(const Slot& slot) { return slot.worker.machine().machine_class(); }

bool isConfirming(const Tuning& tuning) { return tuning.job().phase() == v1::PHASE_CONFIRM; }

/// Whether one more worker would have time to earn back what it spends on preparing.
bool isWorthJoining(const v1::Job& job) {
  return job.phase() == v1::PHASE_SEARCH &&
         job.options().budget_seconds() - job.used_seconds() > 4 * job.baseline_seconds();
}

const std::string& classOf(const v1::Job& job) {
  return job.has_baseline() ? job.machine().machine_class() : job.options().machine_class();
}

bool isOfClass(const v1::Worker& worker, const v1::Job& job) {
  return classOf(job).empty() || classOf(job) == worker.machine().machine_class();
}

/// Times from different models of GPU cannot be compared.
bool hasGpuFor(const v1::Worker& worker, const v1::Job& job) {
  return job.key().target() != v1::TARGET_CUDA ||
         (tunectl::hasGpuFor(job.options().objective(), worker.checkup().gpu()) &&
          (!job.has_baseline() || job.machine().gpu().name() == worker.machine().gpu().name()));
}

bool suits(const v1::Worker& worker, const v1::Job& job) {
  const v1::JobOptions& options = job.options();
  return isOfClass(worker, job) && hasGpuFor(worker, job) &&
         obstacleTo(options.objective(), worker.checkup().metrics()) == nullptr &&
         (!options.compiler().required() || allows(worker, options.compiler()));
}

bool canServe(const v1::Worker& worker, const Tuning& tuning) {
  return suits(worker, tuning.job()) && !tuning.rulesOut(worker);
}

/// Of a worker of the job's class; empty if it can serve the job.
std::string shortcomingOf(const Slot& slot, const Tuning& tuning) {
  const v1::JobOptions& options = tuning.job().options();
  if (!slot.obstacle.empty()) return "gets no leases, since " + slot.obstacle;
  if (canServe(slot.worker, tuning)) return "";
  if (suits(slot.worker, tuning.job())) {
    return tuning.failureOn(slot.worker.name()) ? "could not prepare it" : "has too little memory";
  }
  if (!hasGpuFor(slot.worker, tuning.job())) return "lacks its GPU";
  return obstacleTo(options.objective(), slot.worker.checkup().metrics()) == nullptr
             ? "does not allow its compiler"
             : "cannot measure its objective";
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
    --workersByShare_[{ownerOf(*slot.tuning), classOf(slot)}];
  }
  slot.tuning = tuning;
  slot.prepared = false;
  if (tuning == nullptr) return;
  ++staff_[tuning];
  ++workersByShare_[{ownerOf(*tuning), classOf(slot)}];
}

std::vector<Slot*> WorkerPool::passTime(const Tunings& tunings) {
  const double seconds = secondsSince(std::exchange(counted_, Clock::now()));
  std::map<std::string, Standings::Present> classes;
  for (const auto& [id, slot] : slots_) {
    Standings::Present& present = classes[classOf(slot)];
    if (slot.tuning != nullptr && slot.isBusy()) ++present[ownerOf(*slot.tuning)].busyWorkers;
  }
  std::erase_if(standings_, [&](const auto& entry) { return !classes.contains(entry.first); });
  std::map<Share, double> waited;
  std::map<std::string, Slot*> freedFor;
  for (auto& [machineClass, present] : classes) {
    std::vector<const Tuning*> waiting;
    for (const auto& [id, tuning] : tunings) {
      const std::string& wanted = classOf(tuning.job());
      if (!wanted.empty() && wanted != machineClass) continue;
      Standings::Presence& presence = present[ownerOf(tuning)];
      presence.stakeSeconds = std::max(presence.stakeSeconds, stakeOf(tuning));
      if (presence.busyWorkers == 0 && tuning.hasWork()) waiting.push_back(&tuning);
    }
    standings_[machineClass].pass(seconds, present);
    for (const Tuning* tuning : waiting) {
      const Share share = {ownerOf(*tuning), machineClass};
      waited[share] = waitedSeconds_[share] + seconds;
      if (waited[share] < kShortTurnSeconds || freedFor.contains(share.first)) continue;
      Slot* const slot = slotToFree(*tuning, machineClass, present);
      const auto isSame = [&](const auto& entry) { return entry.second == slot; };
      if (slot != nullptr && std::ranges::none_of(freedFor, isSame)) freedFor[share.first] = slot;
    }
  }
  std::erase_if(waited, [&](const auto& entry) { return freedFor.contains(entry.first.first); });
  waitedSeconds_ = std::move(waited);
  std::vector<Slot*> freed;
  for (const auto& [user, slot] : freedFor) freed.push_back(slot);
  return freed;
}

/// Of those that would turn to the job if their task ended now, the one with the least to lose.
Slot* WorkerPool::slotToFree(const Tuning& waiting, const std::string& machineClass,
                             const Standings::Present& present) {
  Slot* found = nullptr;
  for (auto& [id, slot] : slots_) {
    if (!slot.lease || slot.tuning == nullptr || classOf(slot) != machineClass) continue;
    if (secondsSince(slot.lease->since) < kShortTurnSeconds) continue;
    const bool isDue =
        present.at(ownerOf(*slot.tuning)).busyWorkers > 1 ||
        standingOf(waiting, slot) + stakeOf(waiting) < standingOf(*slot.tuning, slot);
    if (isDue && (!found || slot.lease->since > found->lease->since) && mayTake(slot, waiting))
      found = &slot;
  }
  return found;
}

int WorkerPool::staffOf(const Tuning& tuning) const {
  const auto found = staff_.find(&tuning);
  return found == staff_.end() ? 0 : found->second;
}

double WorkerPool::standingOf(const Tuning& tuning, const Slot& slot) const {
  const auto found = standings_.find(classOf(slot));
  return found == standings_.end() ? 0 : found->second.of(ownerOf(tuning));
}

/// Of the slot's class, and without the slot itself.
int WorkerPool::workersOfOwner(const Tuning& tuning, const Slot& slot) const {
  const auto found = workersByShare_.find({ownerOf(tuning), classOf(slot)});
  const bool hasSlot = slot.tuning != nullptr && ownerOf(*slot.tuning) == ownerOf(tuning);
  return found == workersByShare_.end() ? 0 : found->second - (hasSlot ? 1 : 0);
}

/// Among one user's jobs, one that only needs confirming goes first, and then that with the fewest
/// other workers. Among those with none, it is the one that has waited longest.
std::tuple<bool, int, Clock::time_point> WorkerPool::claimOfJob(const Tuning& tuning,
                                                                const Slot& slot) const {
  const int staff = staffOf(tuning) - (slot.tuning == &tuning ? 1 : 0);
  return {!isConfirming(tuning), staff, staff == 0 ? tuning.lastServed() : Clock::time_point()};
}

/// Users with as many workers gain time alike. So the one with the fewest others goes first, and
/// the odd worker goes by the time that each has had.
std::pair<int, double> WorkerPool::claimOfUser(const Tuning& tuning, const Slot& slot) const {
  return {workersOfOwner(tuning, slot),
          standingOf(tuning, slot) + (slot.tuning == &tuning ? 0 : stakeOf(tuning))};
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

bool WorkerPool::mayTake(const Slot& slot, const Tuning& tuning) const {
  return slot.obstacle.empty() && !slot.worker.draining() && canServe(slot.worker, tuning) &&
         !leavesToAnother(slot.worker, tuning);
}

/// Changing jobs costs a preparation. So during its turn, a worker does it only for a job that has
/// nobody, and only if its own can spare it or that job's owner has no worker at all.
bool WorkerPool::mayMove(const Slot& slot, const Tuning& other) const {
  const Tuning* const own = slot.tuning;
  const bool turnIsOver = own == nullptr || Clock::now() >= slot.turnEnds;
  if (staffOf(other) > 0)
    return turnIsOver && (own == nullptr || own->hasWork()) && isWorthJoining(other.job());
  return turnIsOver || !own->hasWork() || isConfirming(other) || staffOf(*own) > 1 ||
         (ownerOf(other) != ownerOf(*own) && workersOfOwner(other, slot) == 0);
}

Tuning* WorkerPool::preferredJob(const Slot& slot, const std::vector<Tuning*>& wanting) const {
  if (!slot.obstacle.empty() || slot.worker.draining()) return nullptr;
  Tuning* const own = slot.tuning;
  std::vector<Tuning*> firstOfEachUser;
  if (own != nullptr && own->hasWork()) {
    if (isConfirming(*own)) return own;
    firstOfEachUser.push_back(own);
  }
  for (Tuning* other : wanting) {
    if (other == own || !other->hasWork() || !mayMove(slot, *other) || !mayTake(slot, *other))
      continue;
    const auto first = std::ranges::find_if(
        firstOfEachUser, [&](const Tuning* one) { return ownerOf(*one) == ownerOf(*other); });
    if (first == firstOfEachUser.end()) {
      firstOfEachUser.push_back(other);
    } else if (claimOfJob(*other, slot) < claimOfJob(**first, slot)) {
      *first = other;
    }
  }
  if (firstOfEachUser.empty()) return nullptr;
  return std::ranges::min(firstOfEachUser, {},
                          [&](const Tuning* one) { return claimOfUser(*one, slot); });
}

Tuning* WorkerPool::jobFor(const Slot& slot, const std::vector<Tuning*>& wanting) const {
  Tuning* const preferred = preferredJob(slot, wanting);
  if (preferred == nullptr) return nullptr;
  // A node does one thing at a time, so that nothing of ours disturbs a measurement.
  const auto placeOf = [&](const Slot& one, const Tuning& tuning) {
    return std::pair(standingOf(tuning, one) + 2 * tuning.preemptedSeconds(), one.lastServed);
  };
  const auto [first, last] = byNode_.equal_range(slot.worker.node());
  const bool mustWait = std::any_of(first, last, [&](const auto& entry) {
    const Slot& other = *entry.second;
    if (&other == &slot || other.isBusy()) return other.isBusy();
    const Tuning* const its = preferredJob(other, wanting);
    return its != nullptr && placeOf(other, *its) < placeOf(slot, *preferred);
  });
  return mustWait ? nullptr : preferred;
}

std::string WorkerPool::waitingFor(const Tuning& tuning) const {
  if (staffOf(tuning) > 0) return "";
  if (tuning.isOrphaned()) return "its client to return";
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
    if (isOfClass(slot.worker, job) && (unfit == nullptr || hasGpuFor(slot.worker, job)))
      unfit = &slot.worker;
  }
  if (unfit == nullptr) return false;
  if (job.key().target() == v1::TARGET_CUDA)
    requireGpu(job.options().objective(), unfit->checkup().gpu(), "worker " + unfit->name());
  requireMeasurable(job.options().objective(), unfit->checkup().metrics(),
                    "worker " + unfit->name());
  requireAllowed(*unfit, job.options().compiler());
  return false;
}

bool WorkerPool::hasClassFor(const v1::Job& job, const std::string& machineClass) const {
  return std::ranges::any_of(slots_, [&](const auto& entry) {
    return classOf(entry.second) == machineClass && hasGpuFor(entry.second.worker, job);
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
