#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "base/deadline.h"
#include "db/store.h"
#include "server/tuning/finals.h"
#include "server/tuning/pace.h"
#include "server/tuning/proposer.h"
#include "server/tuning/trial_log.h"
#include "server/uploads.h"

namespace tunectl::server {

/// A task that a worker holds.
struct Lease {
  v1::Task task;
  std::string worker;
  std::string version;      ///< The worker's.
  int64_t memoryBytes = 0;  ///< What the worker gives a kernel.
  Clock::time_point since = Clock::now();
};

/// One unfinished job: its baseline, its search, and the confirming of its leader. Each change is
/// stored before it takes effect elsewhere. Nothing here waits for a child, and nothing locks.
class Tuning {
 public:
  /// Takes a job up where the store left it. `captured` is null for seeded data.
  Tuning(db::Store& store, v1::Job job, std::shared_ptr<const Upload> captured,
         bool confinesEngine);
  Tuning(const Tuning&) = delete;
  Tuning& operator=(const Tuning&) = delete;
  ~Tuning();

  const v1::Job& job() const { return job_; }
  const std::shared_ptr<const Upload>& captured() const { return captured_; }
  Clock::time_point lastServed() const { return lastServed_; }
  bool hasWork() const;

  // Where it has work, a worker first prepares. Then it may have to wait for a proposal, before it
  // gets a task.
  v1::Task leasePreparation(const v1::Worker& worker);
  bool needsProposal() const;
  /// The function that it returns is slow, and may run in any thread and outlive this object.
  std::function<Proposal()> beginProposal(int staff);
  void endProposal(const Proposal& proposal);
  /// A worker that is the job's only one is also told what comes next, to compile ahead.
  v1::Task leaseTask(const std::string& worker, bool isOnlyWorker);

  /// Why this worker could not run the original, and so gets no more of the job; null if it has not
  /// failed. The job goes on until its caller fails it.
  const v1::Failure* failureOn(const std::string& worker) const;
  /// It has failed, or has no more memory than one on which the original did.
  bool rulesOut(const v1::Worker& worker) const;

  void complete(const Lease& lease, const v1::TaskResult& result);
  /// The worker has left in good order, so another will get the task.
  void takeBack(const Lease& lease);
  /// The same for one that died or fell silent, unless the task has now cost three workers.
  void lose(const Lease& lease);
  /// The same for a task that was stopped for another user's sake.
  void preempt(const Lease& lease);
  /// The longest that such a task had run.
  double preemptedSeconds() const { return preemptedSeconds_; }

  bool hasIdleEngine() const { return proposer_ && !proposing_; }
  /// The next proposal starts another.
  void dropEngine() { proposer_.reset(); }

  /// Acts on the passing of time.
  void tick();
  /// Ends the search and confirms the leader. With no leader, cancels.
  void interrupt();
  void cancel();
  void fail(const v1::Failure& failure);

  /// Its client is gone: it gets no worker, and is cancelled unless adopted by the deadline.
  void orphan(Deadline deadline) { orphanedUntil_ = deadline; }
  void adopt() { orphanedUntil_.reset(); }
  bool isOrphaned() const { return orphanedUntil_.has_value(); }

 private:
  v1::Task newTask(v1::Task::Kind kind);
  int room() const;
  void failOriginal(const Lease& lease, const v1::Failure& failure);
  void giveUpCaptured(const std::string& reason);
  void refundSilence(const Lease& lease);
  void completePreparation(const Lease& lease, const v1::TaskResult& result);
  void completeTrial(const Lease& lease, const v1::RunReply& ran);
  void completeFinal(const Lease& lease, const v1::TaskResult& result);
  void recordTrial(const Lease& lease, const v1::RunReply& ran, const std::string& prefix);
  void replaceProposer(const v1::Failure& failure);
  void endSearch(v1::SearchEnd end);
  void advance();
  void endIfUntunable(const v1::RunReply& prepared);
  void beginFinals();
  bool displaces(const Finals::Answer& answer, const v1::Job& holder) const;
  void conclude();
  void end(v1::JobState state);
  void warn(const std::string& warning);
  void runClock();
  void save();

  db::Store& store_;
  v1::Job job_;
  v1::KernelSpec spec_;
  std::shared_ptr<const Upload> captured_;
  TrialLog trials_;
  std::optional<Finals> finals_;  ///< Not stored: after a restart they are held again.

  /// The user's, where it built the baseline. After a restart, that of the first worker to prepare.
  std::optional<std::string> compiler_;
  std::map<std::string, Pace> paces_;  ///< By worker.
  /// Workers that other tasks than trials have cost, one after another, and when the last was lost.
  std::map<v1::Task::Kind, std::pair<int, Clock::time_point>> losses_;

  std::map<std::string, v1::Failure> failures_;  ///< By worker.
  std::optional<int64_t> tooLittleMemory_;
  double preemptedSeconds_ = 0;

  bool confinesEngine_;
  std::shared_ptr<Proposer> proposer_;
  bool proposing_ = false;
  bool spaceExhausted_ = false;
  int proposersLost_ = 0;
  int repeatsInARow_ = 0;

  int preparations_ = 0;  ///< Leased now, as are the next.
  int measurements_ = 0;  ///< Trials, or the one task of the finals.
  double trialSeconds_ = 0;
  Clock::time_point clockRead_ = Clock::now();
  Clock::time_point lastServed_;
  Clock::time_point lastAnswered_;
  std::optional<Deadline> orphanedUntil_;
};

}  // namespace tunectl::server
