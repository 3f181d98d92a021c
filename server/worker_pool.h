#pragma once

#include <condition_variable>
#include <map>
#include <optional>
#include <tuple>

#include "server/standings.h"
#include "server/tuning/tuning.h"

namespace tunectl::server {

using Tunings = std::map<int64_t, Tuning>;

/// A connected worker, as the server sees it.
struct Slot {
  v1::Worker worker;
  std::string obstacle;      ///< Why it gets no leases, if so.
  Tuning* tuning = nullptr;  ///< The job whose children it keeps.
  bool prepared = false;
  std::optional<Lease> lease;  ///< It may be of a job that has since ended.
  bool awaitingProposal = false;
  Deadline turnEnds;  ///< When it may leave its job for one with a better claim.
  Clock::time_point lastServed;
  int64_t trials = 0;

  // For the thread that holds its stream.
  std::vector<v1::Order> outbox;
  std::function<Proposal()> proposalToAwait;
  std::condition_variable woken;

  bool isBusy() const { return lease || awaitingProposal; }
};

/// The connected workers, and the rules for which job each serves.
class WorkerPool {
 public:
  int64_t join(const v1::Worker& worker);
  void leave(int64_t id);
  Slot& at(int64_t id) { return slots_.at(id); }
  std::map<int64_t, Slot>& slots() { return slots_; }
  Slot* holderOf(uint64_t lease);

  /// Null for none.
  void assign(Slot& slot, Tuning* tuning);

  /// Counts the time since the last call. Returns the workers whose tasks must stop, since they
  /// keep another user waiting.
  std::vector<Slot*> passTime(const Tunings& tunings);

  /// The job that this worker should work for now; null if it should wait. `wanting` has every job
  /// with work.
  Tuning* jobFor(const Slot& slot, const std::vector<Tuning*>& wanting) const;
  int staffOf(const Tuning& tuning) const;

  /// What a job lacks, in words; empty where it has a worker.
  std::string waitingFor(const Tuning& tuning) const;

  /// Throws InputError where workers of the job's class have joined, and each lacks its metric or
  /// forbids its compiler. False where none has joined.
  bool requireCapableWorker(const v1::Job& job) const;
  bool hasWorkerFor(const Tuning& tuning) const;

  bool hasClassFor(const v1::Job& job, const std::string& machineClass) const;
  v1::WorkerList list() const;

 private:
  /// A user and a machine class.
  using Share = std::pair<std::string, std::string>;

  double standingOf(const Tuning& tuning, const Slot& slot) const;
  // The least goes first.
  std::tuple<bool, int, Clock::time_point> claimOfJob(const Tuning& tuning, const Slot& slot) const;
  std::pair<int, double> claimOfUser(const Tuning& tuning, const Slot& slot) const;
  int workersOfOwner(const Tuning& tuning, const Slot& slot) const;
  bool mayTake(const Slot& slot, const Tuning& tuning) const;
  bool mayMove(const Slot& slot, const Tuning& other) const;
  Slot* slotToFree(const Tuning& waiting, const std::string& machineClass,
                   const Standings::Present& present);
  bool leavesToAnother(const v1::Worker& worker, const Tuning& tuning) const;
  Tuning* preferredJob(const Slot& slot, const std::vector<Tuning*>& wanting) const;

  std::map<int64_t, Slot> slots_;
  std::multimap<std::string, const Slot*> byNode_;
  std::map<const Tuning*, int> staff_;
  std::map<Share, int> workersByShare_;
  std::map<std::string, Standings> standings_;  ///< By class.
  std::map<Share, double> waitedSeconds_;       ///< Of those with work, and no busy worker.
  Clock::time_point counted_ = Clock::now();
  int64_t lastId_ = 0;
};

/// How long a worker stays with a job that took so long to prepare, while others wait.
double turnSeconds(double preparationSeconds);

}  // namespace tunectl::server
