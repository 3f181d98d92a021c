#pragma once

#include <condition_variable>
#include <optional>
#include <random>
#include <set>

#include "server/caller.h"
#include "server/ledger.h"
#include "server/worker_pool.h"

namespace tunectl::server {

/// The unfinished jobs and the workers that serve them. Any thread may call anything, and the
/// ledger's lock is never held while a child works.
class Scheduler {
 public:
  struct Settings {
    double graceSeconds;  ///< How long a job waits for a client that may return.
    bool confinesEngines;
    bool hasOneWorker;  ///< So no abler one will ever come.
  };
  struct Activity {
    bool hasJobs = false;
    bool hadClients = false;
    bool hasLeases = false;
  };
  struct Orders {
    std::vector<v1::Order> orders;
    bool areLast = false;  ///< The worker has drained.
  };
  /// Counts are since the server started.
  struct Statistics {
    std::map<std::string, int64_t> unfinishedJobs;  ///< By state, as is the next.
    std::map<std::string, int64_t> endedJobs;
    std::map<std::string, int64_t> trials;  ///< By outcome.
    int64_t lostLeases = 0;
    int64_t ignoredResults = 0;
  };

  /// Continues the store's unfinished jobs.
  Scheduler(Ledger& ledger, const Settings& settings);

  // For clients. A session's name is its caller's own.
  void attach(const Caller& caller, const std::string& session);
  /// Cancels the session's jobs; where it `mayReturn`, only once the grace has passed. Those of a
  /// client that had fallen silent wait far longer.
  void detach(const Caller& caller, const std::string& session, bool mayReturn);
  v1::Job submit(const Caller& caller, const v1::SubmitRequest& request,
                 std::shared_ptr<const Upload> captured = nullptr);
  v1::Job resume(const Caller& caller, const v1::ResumeJobRequest& request,
                 std::shared_ptr<const Upload> captured = nullptr);
  v1::Job awaitJob(const Caller& caller, const v1::GetJobRequest& request);
  v1::Job stopJob(const Caller& caller, const v1::StopJobRequest& request);
  v1::JobList listJobs(const Caller& caller, v1::ListJobsRequest request);
  v1::WorkerList listWorkers(const Caller& caller);
  /// Its unfinished jobs are those that the caller may see.
  Statistics statistics(const Caller& caller);

  // From inside an action of the ledger.
  void cancelJobsOf(const std::string& owner, Ledger::Lock& held);
  /// The key by which a record names it. Throws Unavailable unless it is attached.
  std::string attachedSession(const Caller& caller, const std::string& session);
  bool hasSession(const std::string& key) const { return sessions_.contains(key); }

  // For workers, in dispatch.cc.
  int64_t join(const v1::Worker& worker);
  void update(const v1::Worker& worker);
  void leave(int64_t workerId);
  /// None after a while, for the caller to see whether the worker is still there. Where the worker
  /// needs a proposal, this thread waits for it.
  Orders awaitOrders(int64_t workerId);
  /// Null unless that lease is held, and is to prepare a job that has a captured call.
  std::shared_ptr<const Upload> capturedFor(uint64_t lease);
  /// False where it was ignored.
  bool report(const v1::TaskResult& result);

  /// Waits for a job or a client to come or go, or for the deadline, and then acts on the passing
  /// of time.
  Activity tick(Deadline deadline);
  void failAllJobs(const v1::Failure& failure);
  /// No further task is leased.
  void drain();
  /// Stops, unless a client or a job has come in the meantime.
  bool stopIfIdle();
  /// Leaves unfinished jobs as they are stored. Calls throw Unavailable from now on.
  void stop();

 private:
  using Lock = Ledger::Lock;

  struct Session {
    int streams = 0;  ///< A client may connect again before its last stream is seen to have ended.
    Clock::time_point lastHeard;
  };

  void hearFrom(const std::string& session);
  void requireUnrevoked(const Caller& caller) const;
  void requireRoomFor(const Caller& caller) const;
  void takeUp(const v1::Job& job, std::shared_ptr<const Upload> captured = nullptr);
  v1::Job currentRecord(int64_t id);
  v1::Job visibleRecord(const Caller& caller, int64_t id);

  /// Follows every change. `first` gets the first pick of the work.
  void settle(Slot* first = nullptr);
  void retireEndedJobs();
  void release(Slot& slot);
  bool freeWorkers();
  void dropIdleEngines();
  void serve(Slot& slot, Tuning& tuning);
  void awaitProposal(Slot& slot, Lock& lock);

  Ledger& ledger_;
  const Settings settings_;
  std::condition_variable jobChanged_;
  std::condition_variable cameOrWent_;
  std::map<std::string, db::Store> storesByOwner_;  ///< Tunings refer to these.
  Tunings tunings_;
  /// Jobs for which no worker of their class has been seen. The first to join may refuse them. Any
  /// other waits for a capable worker to return.
  std::set<int64_t> unvetted_;
  WorkerPool pool_;
  std::map<std::string, Session> sessions_;
  std::mt19937_64 leaseNumbers_{std::random_device()()};  ///< Unlike those before a restart.
  Statistics counts_;
  bool hadClients_ = false;
  bool draining_ = false;
};

}  // namespace tunectl::server
