#include "server/scheduler.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "base/hash.h"
#include "proto/records.h"
#include "proto/refusal.h"
#include "server/admission.h"
#include "server/privacy.h"

namespace tunectl::server {
namespace {

constexpr size_t kMaxUnfinishedJobs = 1000;
constexpr int kMaxUnfinishedJobsOfAUser = 250;
constexpr double kMaxWaitSeconds = 10;
constexpr int kMaxJobsListed = 10'000;
/// A client asks after its jobs several times a second. The stream of one that dies ends at once,
/// and that of one that is suspended only when a ping has gone unanswered for longer than this.
constexpr double kSilentSeconds = 8;
constexpr double kSuspensionSeconds = 3600;

/// What a job's record holds, which others may be shown, must not let them act as that session.
std::string sessionKey(const Caller& caller, const std::string& session) {
  return session.empty() ? "" : sha256(caller.user + '/' + session);
}

}  // namespace

Scheduler::Scheduler(Ledger& ledger, const Settings& settings)
    : ledger_(ledger), settings_(settings) {
  ledger.read([&](Lock&) {
    for (const v1::Job& job : ledger.store().unfinishedJobs()) {
      takeUp(job);
      if (settings.hasOneWorker) unvetted_.insert(job.id());
      if (!job.options().session().empty())
        tunings_.at(job.id()).orphan(secondsFromNow(settings.graceSeconds));
      spdlog::info("job {}: continues after {} trials", job.id(), job.trials());
    }
  });
}

void Scheduler::takeUp(const v1::Job& job, std::shared_ptr<const Upload> captured) {
  db::Store& owners =
      storesByOwner_.try_emplace(job.owner(), ledger_.store().of(job.owner())).first->second;
  tunings_.try_emplace(job.id(), owners, job, std::move(captured), settings_.confinesEngines);
  cameOrWent_.notify_all();
}

v1::Job Scheduler::currentRecord(int64_t id) {
  const auto found = tunings_.find(id);
  if (found == tunings_.end()) return ledger_.store().job(id).value();
  v1::Job job = found->second.job();
  job.set_waiting_for(pool_.waitingFor(found->second));
  return job;
}

v1::Job Scheduler::visibleRecord(const Caller& caller, int64_t id) {
  v1::Job stored = visibleJob(ledger_.store(), caller, id);
  return shownTo(ledger_.store(), caller, hasEnded(stored) ? std::move(stored) : currentRecord(id));
}

/// A call may pass the gate just before its token is revoked, and must not leave a job running.
void Scheduler::requireUnrevoked(const Caller& caller) const {
  if (caller.tokenHash.empty() || ledger_.store().hasToken(caller.tokenHash)) return;
  throw Denied(Denied::Cause::NoToken, "the token was revoked", "ask an admin for another");
}

void Scheduler::hearFrom(const std::string& session) {
  if (session.empty()) return;
  const auto found = sessions_.find(session);
  if (found == sessions_.end()) throw Unavailable("the session is not attached");
  found->second.lastHeard = Clock::now();
}

std::string Scheduler::attachedSession(const Caller& caller, const std::string& session) {
  std::string key = sessionKey(caller, session);
  hearFrom(key);
  return key;
}

void Scheduler::requireRoomFor(const Caller& caller) const {
  const auto own = std::ranges::count(tunings_, caller.user,
                                      [](const auto& one) { return one.second.job().owner(); });
  const bool hasTooMany = !caller.isAdmin() && own >= kMaxUnfinishedJobsOfAUser;
  if (!hasTooMany && tunings_.size() < kMaxUnfinishedJobs) return;
  throw InputError(
      hasTooMany ? fmt::format("you already have {} unfinished jobs", own)
                 : fmt::format("the server already holds {} unfinished jobs", tunings_.size()),
      "wait for some to end, or cancel some");
}

void Scheduler::attach(const Caller& caller, const std::string& session) {
  const std::string key = sessionKey(caller, session);
  bool hasJobs = false;  // Most sessions are a build's, which waits for this.
  ledger_.note([&] {
    ++sessions_[key].streams;
    hearFrom(key);
    hadClients_ = true;
    for (auto& [id, tuning] : tunings_) {
      if (tuning.job().options().session() != key) continue;
      tuning.adopt();
      hasJobs = true;
    }
  });
  if (hasJobs) ledger_.change([&](Lock&) { settle(); });
}

void Scheduler::detach(const Caller& caller, const std::string& session, bool mayReturn) {
  const std::string key = sessionKey(caller, session);
  ledger_.change([&](Lock&) {
    if (--sessions_.at(key).streams > 0) return;
    const bool fellSilent = secondsSince(sessions_.at(key).lastHeard) > kSilentSeconds;
    const double grace = mayReturn ? settings_.graceSeconds : 0;
    sessions_.erase(key);
    for (auto& [id, tuning] : tunings_) {
      if (tuning.job().options().session() != key) continue;
      if (fellSilent) spdlog::info("job {}: its client is silent, and is waited for", id);
      tuning.orphan(secondsFromNow(fellSilent ? kSuspensionSeconds : grace));
      tuning.tick();
    }
    cameOrWent_.notify_all();
    settle();
  });
}

v1::Job Scheduler::submit(const Caller& caller, const v1::SubmitRequest& request,
                          std::shared_ptr<const Upload> captured) {
  v1::Job job = newJob(request, caller);
  job.set_captured(captured != nullptr);
  if (captured) job.clear_why_seeded();
  v1::JobOptions& options = *job.mutable_options();
  options.set_session(sessionKey(caller, options.session()));
  return ledger_.change([&](Lock&) {
    hearFrom(options.session());
    requireUnrevoked(caller);
    requireRoomFor(caller);
    if (options.machine_class().empty() && pool_.hasClassFor(job, request.preferred_class())) {
      options.set_machine_class(request.preferred_class());
    }
    const bool isVetted = pool_.requireCapableWorker(job);
    const v1::Job stored = ledger_.store().addJob(job, request.spec());
    if (!isVetted) unvetted_.insert(stored.id());
    takeUp(stored, std::move(captured));
    spdlog::info("job {}: submitted by {}: {:?}", stored.id(), caller.name, variantOf(job.key()));
    v1::Job reply = currentRecord(stored.id());
    settle();
    reply.set_waiting_for(currentRecord(stored.id()).waiting_for());
    return reply;
  });
}

v1::Job Scheduler::resume(const Caller& caller, const v1::ResumeJobRequest& request,
                          std::shared_ptr<const Upload> captured) {
  return ledger_.change([&](Lock&) {
    v1::Job job = resumed(changeableJob(ledger_.store(), caller, request.id()), request);
    job.mutable_options()->set_session(sessionKey(caller, request.session()));
    hearFrom(job.options().session());
    requireUnrevoked(caller);
    requireRoomFor(caller);
    if (!pool_.requireCapableWorker(job)) unvetted_.insert(job.id());
    ledger_.store().saveJob(job);
    takeUp(job, job.captured() && job.why_seeded().empty() ? std::move(captured) : nullptr);
    spdlog::info("job {}: resumed by {}", job.id(), caller.name);
    settle();
    return currentRecord(job.id());
  });
}

v1::Job Scheduler::awaitJob(const Caller& caller, const v1::GetJobRequest& request) {
  return ledger_.read([&](Lock& lock) {
    hearFrom(sessionKey(caller, request.session()));
    visibleJob(ledger_.store(), caller, request.id());  // The wait would tell that it is running.
    const double wait = request.wait_seconds() > 0 ? request.wait_seconds() : 0;
    jobChanged_.wait_until(lock, secondsFromNow(std::min(wait, kMaxWaitSeconds)), [&] {
      ledger_.checkRunning();
      const auto found = tunings_.find(request.id());
      return found == tunings_.end() || found->second.job().revision() != request.revision();
    });
    return visibleRecord(caller, request.id());
  });
}

v1::Job Scheduler::stopJob(const Caller& caller, const v1::StopJobRequest& request) {
  return ledger_.change([&](Lock&) {
    changeableJob(ledger_.store(), caller, request.id());
    if (const auto found = tunings_.find(request.id()); found != tunings_.end()) {
      spdlog::info("job {}: stopped by {}", request.id(), caller.name);
      request.confirm_leader() ? found->second.interrupt() : found->second.cancel();
      settle();
    }
    return currentRecord(request.id());
  });
}

void Scheduler::cancelJobsOf(const std::string& owner, Lock& /*held*/) {
  for (auto& [id, tuning] : tunings_) {
    if (tuning.job().owner() == owner) tuning.cancel();
  }
  settle();
}

v1::JobList Scheduler::listJobs(const Caller& caller, v1::ListJobsRequest request) {
  request.set_limit(std::clamp(request.limit(), 1, kMaxJobsListed));
  return ledger_.read([&](Lock&) {
    v1::JobList list;
    for (v1::Job& job : ledger_.store().jobs(request, readerOf(caller))) {
      if (!hasEnded(job)) job = currentRecord(job.id());
      *list.add_jobs() = shownTo(ledger_.store(), caller, std::move(job));
    }
    return list;
  });
}

v1::WorkerList Scheduler::listWorkers(const Caller& caller) {
  return ledger_.read([&](Lock&) {
    std::set<int64_t> hidden;
    for (const auto& [id, tuning] : tunings_) {
      if (!maySee(ledger_.store(), caller, tuning.job())) hidden.insert(id);
    }
    v1::WorkerList list = pool_.list();
    for (v1::WorkerList::Entry& entry : *list.mutable_workers()) {
      entry.set_serves_another(hidden.contains(entry.job_id()));
      if (entry.serves_another()) entry.clear_job_id();
    }
    return list;
  });
}

Scheduler::Statistics Scheduler::statistics(const Caller& caller) {
  return ledger_.read([&](Lock&) {
    Statistics all = counts_;
    for (const v1::JobState state : {v1::JOB_STATE_QUEUED, v1::JOB_STATE_RUNNING}) {
      all.unfinishedJobs[nameOf(state)] = std::ranges::count_if(tunings_, [&](const auto& one) {
        const v1::Job& job = one.second.job();
        return job.state() == state && maySee(ledger_.store(), caller, job);
      });
    }
    return all;
  });
}

Scheduler::Activity Scheduler::tick(Deadline deadline) {
  return ledger_.change([&](Lock& lock) {
    cameOrWent_.wait_until(lock, deadline);
    ledger_.checkRunning();
    bool anyChanged = freeWorkers();
    dropIdleEngines();
    for (auto& [id, tuning] : tunings_) {
      const uint64_t revision = tuning.job().revision();
      try {
        if (unvetted_.contains(id) && pool_.requireCapableWorker(tuning.job())) unvetted_.erase(id);
        tuning.tick();
      } catch (const InputError& error) {
        tuning.fail(failureOf(error));
      }
      anyChanged |= tuning.job().revision() != revision;
    }
    if (anyChanged) settle();
    const auto holdsLease = [](const auto& one) { return one.second.lease.has_value(); };
    return Activity{.hasJobs = !tunings_.empty(),
                    .hadClients = hadClients_,
                    .hasLeases = std::ranges::any_of(pool_.slots(), holdsLease)};
  });
}

void Scheduler::failAllJobs(const v1::Failure& failure) {
  ledger_.change([&](Lock&) {
    for (auto& [id, tuning] : tunings_) tuning.fail(failure);
    settle();
  });
}

void Scheduler::drain() {
  ledger_.read([&](Lock&) { draining_ = true; });
}

bool Scheduler::stopIfIdle() {
  return ledger_.read([&](Lock&) {
    const bool isIdle = tunings_.empty() && sessions_.empty();
    if (isIdle) ledger_.stopNow();
    return isIdle;
  });
}

void Scheduler::stop() {
  ledger_.stop([&] {
    for (auto& [id, slot] : pool_.slots()) {
      pool_.assign(slot, nullptr);
      slot.woken.notify_all();
    }
    tunings_.clear();
    jobChanged_.notify_all();
  });
}

}  // namespace tunectl::server
