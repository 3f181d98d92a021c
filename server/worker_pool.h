#pragma once

#include <map>
#include <optional>

#include "server/tuning.h"

namespace tunectl::server {

using Tunings = std::map<int64_t, Tuning>;

/// A connected worker, as the server sees it.
struct Slot {
  v1::Worker worker;
  int64_t jobId = 0;  ///< The job whose children it keeps; 0 for none.
  bool prepared = false;
  bool awaitingProposal = false;
  std::optional<Lease> lease;
  Deadline turnEnds;  ///< When it may leave its job for one that has no worker.
  Clock::time_point lastServed;
  int64_t trials = 0;

  bool isBusy() const { return lease || awaitingProposal; }
};

/// The connected workers, and the rules for which job each serves.
class WorkerPool {
 public:
  int64_t join(const v1::Worker& worker);
  void update(const v1::Worker& worker);
  void leave(int64_t id) { slots_.erase(id); }
  Slot& at(int64_t id) { return slots_.at(id); }
  Slot* holderOf(uint64_t lease);

  /// The job that this worker should work for now; null if it should wait.
  Tuning* jobFor(const Slot& slot, Tunings& tunings) const;

  /// What a job lacks, in words; empty where it has a worker.
  std::string waitingFor(const Tuning& tuning) const;

  /// Throws InputError where workers of the job's class have joined, and each lacks its metric or
  /// forbids its compiler.
  void requireCapableWorker(const v1::Job& job) const;

  bool hasClass(const std::string& machineClass) const;
  v1::WorkerList list() const;

 private:
  bool hasWorker(const Tuning& tuning) const;
  Tuning* preferredJob(const Slot& slot, Tunings& tunings) const;

  std::map<int64_t, Slot> slots_;
  int64_t lastId_ = 0;
};

/// How long a worker stays with a job that took so long to prepare, while others wait.
double turnSeconds(double preparationSeconds);

}  // namespace tunectl::server
