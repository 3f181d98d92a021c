#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <random>
#include <set>

#include "server/worker_pool.h"

namespace tunectl::server {

/// The server is stopping, or does not know the caller's session. The caller may connect again.
class Unavailable : public SystemError {
 public:
  using SystemError::SystemError;
};

/// All of the server's state, behind one lock that is never held while a child works. Any thread
/// may call anything. Where the store fails, memory no longer matches it, so the scheduler halts:
/// every call then throws a SystemError that gives the cause.
class Scheduler {
 public:
  struct Activity {
    bool hasJobs = false;
    bool hadClients = false;
  };

  /// Continues the store's unfinished jobs. Those with a client wait `graceSeconds` for it.
  Scheduler(db::Store& store, double graceSeconds);

  void attach(const std::string& session);
  /// Cancels the session's jobs; where it `mayReturn`, only once the grace has passed.
  void detach(const std::string& session, bool mayReturn);
  v1::Job submit(const v1::SubmitRequest& request);
  v1::Job awaitJob(const v1::GetJobRequest& request);
  v1::Job stopJob(const v1::StopJobRequest& request);
  v1::JobList listJobs(const v1::ListJobsRequest& request);
  v1::TrialList listTrials(const v1::ListTrialsRequest& request);
  v1::JobList listResults(const v1::ListResultsRequest& request);
  v1::StoredCode code(const v1::GetCodeRequest& request);
  v1::WorkerList listWorkers();
  v1::Roof roof(const v1::GetRoofRequest& request);

  int64_t join(const v1::Worker& worker);
  void update(const v1::Worker& worker);
  void leave(int64_t workerId);
  /// Nothing at the deadline. Where the worker needs a proposal, this thread waits for it.
  std::optional<v1::Order> awaitOrder(int64_t workerId, Deadline deadline);
  void report(const v1::TaskResult& result);

  /// Waits for a change or the deadline, and then acts on the passing of time.
  Activity tick(Deadline deadline);
  void failAllJobs(const v1::Failure& failure);
  /// Stops, unless a client or a job has come in the meantime.
  bool stopIfIdle();
  /// Leaves unfinished jobs as they are stored. Calls throw Unavailable from now on.
  void stop();

 private:
  using Lock = std::unique_lock<std::mutex>;

  template <typename Action>
  auto read(const Action& action);
  template <typename Action>
  auto change(const Action& action);

  void checkRunning() const;
  void settle();
  v1::Job currentRecord(int64_t id);
  std::optional<v1::Order> nextOrder(Slot& slot, Lock& lock);
  void propose(Slot& slot, Tuning& tuning, Lock& lock);
  v1::Order assign(Slot& slot, v1::Task task);

  db::Store& store_;
  const double graceSeconds_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Tunings tunings_;
  WorkerPool pool_;
  std::multiset<std::string> sessions_;
  std::mt19937_64 leaseNumbers_{std::random_device()()};  ///< Unlike those before a restart.
  bool hadClients_ = false;
  bool stopped_ = false;
  std::string fault_;
};

}  // namespace tunectl::server
