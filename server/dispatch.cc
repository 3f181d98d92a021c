// The scheduler's dealings with workers. Each change hands out all the work that it makes possible,
// and wakes only the workers that got some.

#include <spdlog/spdlog.h>

#include <algorithm>

#include "proto/records.h"
#include "server/scheduler.h"

namespace tunectl::server {
namespace {

void send(Slot& slot, v1::Order order) {
  slot.outbox.push_back(std::move(order));
  slot.woken.notify_one();
}

void checkWorker(const v1::Worker& worker) {
  constexpr size_t kLongestName = 300;
  const auto isControl = [](unsigned char c) { return std::iscntrl(c) != 0; };
  for (const std::string& name :
       {worker.name(), worker.node(), worker.version(), worker.machine().machine_class()}) {
    if (name.size() > kLongestName || std::ranges::any_of(name, isControl)) {
      throw InputError("a worker's names are one line each, of up to 300 bytes");
    }
  }
}

}  // namespace

void Scheduler::settle(Slot* first) {
  retireEndedJobs();
  jobChanged_.notify_all();
  if (draining_) return;
  std::vector<Tuning*> wanting;
  for (auto& [id, tuning] : tunings_) {
    if (tuning.hasWork()) wanting.push_back(&tuning);
  }
  const auto offerTo = [&](Slot& slot) {
    Tuning* const tuning = slot.isBusy() ? nullptr : pool_.jobFor(slot, wanting);
    if (tuning == nullptr) return;
    serve(slot, *tuning);
    if (!tuning->hasWork()) std::erase(wanting, tuning);
  };
  if (first != nullptr) offerTo(*first);
  for (auto& [id, slot] : pool_.slots()) {
    if (wanting.empty()) break;
    offerTo(slot);
  }
}

void Scheduler::retireEndedJobs() {
  std::erase_if(tunings_, [&](const auto& entry) {
    const v1::Job& job = entry.second.job();
    if (!hasEnded(job)) return false;
    spdlog::info("job {}: {} after {} trials", job.id(), nameOf(job.state()), job.trials());
    if (job.has_failure()) spdlog::warn("job {}: {:?}", job.id(), job.failure().message());
    unvetted_.erase(job.id());
    ++counts_.endedJobs[nameOf(job.state())];
    for (auto& [id, slot] : pool_.slots()) {
      if (slot.tuning == &entry.second) release(slot);
    }
    cameOrWent_.notify_all();
    return true;
  });
}

void Scheduler::release(Slot& slot) {
  pool_.assign(slot, nullptr);
  v1::Order order;
  order.mutable_release();
  send(slot, order);
}

/// A worker that is released stays busy until it has reported the task that it stopped.
bool Scheduler::freeWorkers() {
  const std::vector<Slot*> inTheWay = pool_.passTime(tunings_);
  for (Slot* slot : inTheWay) {
    spdlog::info("job {}: worker {} stops its task, for another user's turn",
                 slot->tuning->job().id(), slot->worker.name());
    slot->tuning->preempt(*slot->lease);
    release(*slot);
  }
  bool anyFreed = !inTheWay.empty();
  for (auto& [id, slot] : pool_.slots()) {
    if (slot.tuning == nullptr || !slot.tuning->isOrphaned() || slot.isBusy()) continue;
    release(slot);
    anyFreed = true;
  }
  return anyFreed;
}

/// A few are kept, since a new engine knows less than one that has seen every trial.
void Scheduler::dropIdleEngines() {
  constexpr size_t kMostIdle = 8;
  std::vector<Tuning*> idle;
  for (auto& [id, tuning] : tunings_) {
    if (tuning.hasIdleEngine() && pool_.staffOf(tuning) == 0) idle.push_back(&tuning);
  }
  std::ranges::sort(idle, std::greater(), &Tuning::lastServed);
  for (size_t k = kMostIdle; k < idle.size(); ++k) idle[k]->dropEngine();
}

void Scheduler::serve(Slot& slot, Tuning& tuning) {
  if (slot.tuning != &tuning) pool_.assign(slot, &tuning);
  if (slot.prepared && tuning.needsProposal()) {
    // Its node stays reserved: where that is the server's own, no proposal overlaps a measurement.
    slot.proposalToAwait = tuning.beginProposal(pool_.staffOf(tuning));
    slot.awaitingProposal = true;
    slot.woken.notify_one();
    return;
  }
  v1::Order order;
  v1::Task& task = *order.mutable_task();
  if (slot.prepared) {
    task = tuning.leaseTask(slot.worker.name(), pool_.staffOf(tuning) == 1);
  } else {
    task = tuning.leasePreparation(slot.worker);
    spdlog::info("job {}: worker {} takes it up", task.job_id(), slot.worker.name());
  }
  task.set_lease(leaseNumbers_());
  slot.lease = Lease{.task = task,
                     .worker = slot.worker.name(),
                     .version = slot.worker.version(),
                     .memoryBytes = slot.worker.machine().memory_bytes()};
  slot.lease->task.clear_spec();
  slot.lastServed = Clock::now();
  send(slot, std::move(order));
}

void Scheduler::awaitProposal(Slot& slot, Lock& lock) {
  std::function<Proposal()> ask = std::exchange(slot.proposalToAwait, nullptr);
  lock.unlock();
  const Proposal proposal = std::exchange(ask, nullptr)();
  lock.lock();
  slot.awaitingProposal = false;
  ledger_.checkRunning();
  if (slot.tuning != nullptr) slot.tuning->endProposal(proposal);
  settle(&slot);
}

int64_t Scheduler::join(const v1::Worker& worker) {
  checkWorker(worker);
  return ledger_.change([&](Lock&) {
    const int64_t id = pool_.join(worker);
    Slot& slot = pool_.at(id);
    spdlog::info("worker {}: joined, class {}", worker.name(), worker.machine().machine_class());
    if (!slot.obstacle.empty()) {
      spdlog::warn("worker {}: gets no leases, since {}", worker.name(), slot.obstacle);
      v1::Order order;
      order.set_notice("this worker gets no leases, since " + slot.obstacle);
      send(slot, order);
    }
    settle(&slot);
    return id;
  });
}

void Scheduler::update(const v1::Worker& worker) {
  ledger_.change([&](Lock&) {
    for (auto& [id, slot] : pool_.slots()) {
      if (slot.worker.instance() != worker.instance() || slot.worker.name() != worker.name())
        continue;
      *slot.worker.mutable_checkup() = worker.checkup();
      slot.worker.set_draining(worker.draining());
      slot.woken.notify_one();
      settle();
    }
  });
}

void Scheduler::leave(int64_t workerId) {
  ledger_.change([&](Lock& lock) {
    Slot& slot = pool_.at(workerId);
    const bool wasLost = !slot.worker.draining() && slot.outbox.empty();
    slot.worker.set_draining(true);
    if (slot.proposalToAwait) awaitProposal(slot, lock);
    spdlog::info("worker {}: left", slot.worker.name());
    if (slot.lease && slot.tuning != nullptr) {
      spdlog::warn("job {}: worker {} left with a task", slot.tuning->job().id(),
                   slot.worker.name());
      ++counts_.lostLeases;
      wasLost ? slot.tuning->lose(*slot.lease) : slot.tuning->takeBack(*slot.lease);
    }
    pool_.leave(workerId);
    settle();
  });
}

Scheduler::Orders Scheduler::awaitOrders(int64_t workerId) {
  return ledger_.change([&](Lock& lock) {
    // Each return takes the lock, so all workers together come back at most 250 times a second.
    const Deadline deadline =
        secondsFromNow(std::max(0.25, static_cast<double>(pool_.slots().size()) / 250));
    Slot& slot = pool_.at(workerId);
    const auto hasDrained = [&] { return slot.worker.draining() && !slot.isBusy(); };
    slot.woken.wait_until(lock, deadline, [&] {
      ledger_.checkRunning();
      while (slot.proposalToAwait) awaitProposal(slot, lock);
      return !slot.outbox.empty() || hasDrained();
    });
    return Orders{std::exchange(slot.outbox, {}), hasDrained()};
  });
}

std::shared_ptr<const Upload> Scheduler::capturedFor(uint64_t lease) {
  return ledger_.read([&](Lock&) {
    const Slot* slot = pool_.holderOf(lease);
    const bool isDue = slot && slot->tuning && slot->lease->task.has_captured();
    return isDue ? slot->tuning->captured() : nullptr;
  });
}

bool Scheduler::report(const v1::TaskResult& result) {
  return ledger_.change([&](Lock&) {
    Slot* slot = pool_.holderOf(result.lease());
    const bool counts = slot != nullptr && slot->tuning != nullptr;
    counts_.ignoredResults += counts ? 0 : 1;
    if (slot == nullptr) return false;
    const Lease lease = *std::exchange(slot->lease, std::nullopt);
    if (counts) {
      slot->prepared = result.prepared();
      if (lease.task.kind() == v1::Task::KIND_PREPARE) {
        slot->turnEnds = secondsFromNow(turnSeconds(secondsSince(lease.since)));
      } else if (lease.task.kind() == v1::Task::KIND_TRIAL) {
        ++slot->trials;
        ++counts_.trials[nameOf(result.ran().outcome())];
      }
      Tuning& tuning = *slot->tuning;
      tuning.complete(lease, result);
      if (const v1::Failure* failure = tuning.failureOn(lease.worker)) {
        release(*slot);
        if (!hasEnded(tuning.job()) && !pool_.hasWorkerFor(tuning)) tuning.fail(*failure);
      }
    }
    if (slot->worker.draining()) slot->woken.notify_one();
    settle(slot);
    return counts;
  });
}

}  // namespace tunectl::server
