#include "server/archive.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <ctime>

#include "base/descriptor.h"
#include "base/files.h"
#include "proto/engine_child.h"
#include "proto/records.h"
#include "server/privacy.h"
#include "server/tuning/policy.h"

namespace tunectl::server {
namespace {

using Lock = Ledger::Lock;

constexpr int kTrialsPerPage = 1000;

v1::Result& resultFor(v1::Job& job, v1::Objective objective) {
  if (job.result().objective() == objective) return *job.mutable_result();
  return *std::ranges::find(*job.mutable_other_results(), objective, &v1::Result::objective);
}

bool deservesPlace(const v1::Result& result, const std::optional<v1::Job>& holder) {
  return !holder || (isTuned(result) && improvesOn(result, holder->result()));
}

void setHolder(v1::Job& job, v1::Objective objective, int64_t holder) {
  resultFor(job, objective).set_best_job_id(holder);
  job.set_best_job_id(job.result().best_job_id());
}

/// Those that named the forgotten job as their key's best now name its successor. One that is
/// running again will say so itself when it ends.
void findSuccessor(db::Store& store, const v1::Job& forgotten, v1::Objective objective) {
  std::vector<v1::Job> peers = store.jobsWithMeaning(forgotten.key().meaning());
  std::erase_if(peers, [&](const v1::Job& job) {
    return variantOf(job.key()) != variantOf(forgotten.key()) || !answerFor(job, objective) ||
           job.machine().machine_class() != forgotten.machine().machine_class() ||
           job.owner() != forgotten.owner();
  });
  std::optional<v1::Job> best;
  for (const v1::Job& job : peers) {
    std::optional<v1::Job> answer = answerFor(job, objective);
    if (deservesPlace(answer->result(), best)) best = std::move(answer);
  }
  if (!best) return;
  store.makeBest(*best, objective);
  for (v1::Job& job : peers) {
    const bool isAffected =
        job.id() == best->id() || resultFor(job, objective).best_job_id() == forgotten.id();
    if (!isAffected || !hasEnded(job)) continue;
    setHolder(job, objective, best->id());
    store.saveJob(job);
  }
}

std::set<int> winnersOf(const v1::Job& job) {
  std::set<int> winners;
  for (const v1::Result* result : resultsOf(job)) {
    if (isTuned(*result)) winners.insert(result->trial());
  }
  return winners;
}

void checkExported(const v1::ExportedResult& exported) {
  std::set<int> numbers;
  std::set<std::string> recipes;
  for (const v1::Trial& trial : exported.winners()) {
    if (trial.outcome() != v1::OUTCOME_OK) continue;
    numbers.insert(trial.number());
    recipes.insert(trial.candidate().recipe());
  }
  std::set<v1::Objective> objectives;
  for (const v1::Result* result : resultsOf(exported.job())) {
    if (v1::Objective_IsValid(result->objective()) && result->best().seconds() > 0)
      objectives.insert(result->objective());
  }
  if (!exported.job().has_result() || numbers != winnersOf(exported.job()) ||
      std::ssize(recipes) != exported.winners_size() || recipes.size() != numbers.size() ||
      objectives.size() != resultsOf(exported.job()).size()) {
    throw InputError("the result is incomplete", "export it again");
  }
}

}  // namespace

v1::TrialList Archive::listTrials(const Caller& caller, const v1::ListTrialsRequest& request) {
  return ledger_.read([&](Lock&) {
    visibleJob(ledger_.store(), caller, request.job_id());
    v1::TrialList list;
    for (v1::Trial& trial :
         ledger_.store().finishedTrials(request.job_id(), request.after_number(), kTrialsPerPage)) {
      *list.add_trials() = std::move(trial);
    }
    return list;
  });
}

v1::JobList Archive::listResults(const Caller& caller, const v1::ListResultsRequest& request) {
  v1::JobList list;
  ledger_.lookUp([&](db::Store& store) { list = resultsFor(store, caller, request); });
  return list;
}

std::vector<v1::Objective> Archive::bestFor(const v1::Job& job) {
  return ledger_.read([&](Lock&) {
    std::vector<v1::Objective> objectives;
    for (const v1::Result* result : resultsOf(job)) {
      const std::optional<v1::Job> holder = ledger_.store().bestLike(job, result->objective());
      if (holder && holder->id() == job.id()) objectives.push_back(result->objective());
    }
    return objectives;
  });
}

std::string Archive::folderOf(const v1::Job& job) {
  return ledger_.read([&](Lock&) { return ledger_.store().folder(job.id()); });
}

v1::StoredCode Archive::code(const Caller& caller, const v1::GetCodeRequest& request) {
  v1::StoredCode stored;
  ledger_.lookUp([&](db::Store& store) {
    const v1::Job job = visibleJob(store, caller, request.job_id());
    const v1::Objective objective =
        request.has_objective() ? request.objective() : job.options().objective();
    if (const auto code = store.code(job.id(), objective)) *stored.mutable_code() = *code;
    if (request.with_spec()) *stored.mutable_spec() = store.spec(job.id());
  });
  return stored;
}

v1::Roof Archive::roof(const v1::GetRoofRequest& request) {
  return ledger_.read([&](Lock&) {
    return ledger_.store().roofsByThreads(request.machine_class())[request.threads()];
  });
}

v1::Job Archive::forget(const Caller& caller, int64_t id) {
  return ledger_.change([&](Lock&) {
    db::Store& store = ledger_.store();
    v1::Job job = changeableJob(store, caller, id);
    if (!hasEnded(job)) {
      throw InputError(fmt::format("job {} is still {}", id, nameOf(job.state())),
                       "cancel it first");
    }
    if (!job.has_result()) return job;
    job.clear_result();
    job.clear_other_results();
    job.clear_best_job_id();
    job.set_forgotten_by(caller.name);
    job.set_revision(job.revision() + 1);
    store.saveJob(job);
    for (const v1::Objective objective : store.withdrawResults(id))
      findSuccessor(store, job, objective);
    spdlog::info("job {}: its result was withdrawn by {}", id, caller.name);
    return job;
  });
}

/// Takes the lock for one job at a time, so that the service goes on.
v1::PruneReply Archive::prune(const v1::PruneRequest& request) {
  if (!(request.older_than_seconds() > 0)) throw InputError("the age must be above zero");
  const double latest = static_cast<double>(std::time(nullptr)) - request.older_than_seconds();
  v1::PruneReply reply;
  v1::ListJobsRequest next;
  next.set_limit(1);
  const auto pruneNext = [&](Lock&) {
    std::vector<v1::Job> found = ledger_.store().jobs(next, std::nullopt);
    if (found.empty()) return false;
    v1::Job& job = found[0];
    next.set_before_id(job.id());
    const int64_t ended = std::max(job.ended_unix_seconds(), job.submitted_unix_seconds());
    if (!hasEnded(job) || static_cast<double>(ended) > latest) return true;
    const int deleted = ledger_.store().deleteTrialsBut(job.id(), winnersOf(job));
    if (deleted == 0) return true;
    job.set_pruned(true);
    ledger_.store().saveJob(job);
    reply.set_jobs(reply.jobs() + 1);
    reply.set_trials(reply.trials() + deleted);
    return true;
  };
  while (ledger_.change(pruneNext)) continue;
  spdlog::info("pruned {} trials of {} jobs", reply.trials(), reply.jobs());
  return reply;
}

v1::ImportReply Archive::import(const Caller& caller, const v1::ExportedResult& exported) {
  checkExported(exported);
  v1::Job job = exported.job();
  *job.mutable_key() = keyOf(exported.spec(), exported.job().key().meaning());
  job.mutable_options()->set_objective(job.result().objective());
  job.set_state(v1::JOB_STATE_DONE);
  job.set_pruned(true);
  job.set_imported_by(caller.name);
  job.set_owner(caller.user);  // Its submitter's name may be someone else's here.
  job.clear_borrowed();

  EngineChild engine(confines_);
  engine.open(exported.spec(), job.machine(), 0);
  engine.requireMeaning(job.key().meaning());
  std::map<v1::Objective, v1::TunedCode> code;
  for (const v1::Result* result : resultsOf(job)) {
    if (!isTuned(*result)) continue;
    code[result->objective()] = engine.lower(result->recipe()).code();
  }
  return ledger_.change([&](Lock&) {
    db::Store& store = ledger_.store();
    std::map<v1::Objective, int64_t> holders;
    for (const v1::Result* result : resultsOf(job)) {
      const auto holder = store.bestLike(job, result->objective());
      if (!deservesPlace(*result, holder)) holders[result->objective()] = holder->id();
    }
    v1::ImportReply reply;
    if (holders.size() == resultsOf(job).size()) return reply;
    job = store.addJob(job, exported.spec());
    for (const v1::Result* result : resultsOf(job)) {
      const v1::Objective objective = result->objective();
      setHolder(job, objective, holders.try_emplace(objective, job.id()).first->second);
    }
    for (const v1::Trial& trial : exported.winners()) store.saveTrial(job, trial);
    store.saveResults(job, code);
    spdlog::info("job {}: imported by {}", job.id(), caller.name);
    reply.set_job_id(job.id());
    return reply;
  });
}

void Archive::backUp(const std::function<bool(std::string_view)>& send) {
  db::Store& store = ledger_.store();
  // Beside the database, since /tmp may be small, or in memory.
  const TemporaryFolder folder(store.path().parent_path());
  if (store.hasWriteAheadLog()) {
    store.copyTo(folder.path("copy"));
  } else {
    ledger_.read([&](Lock&) { store.copyTo(folder.path("copy")); });
  }
  const Descriptor copy(open(folder.path("copy").c_str(), O_RDONLY | O_CLOEXEC));
  if (!copy) throwErrno("cannot read the copy of the database");
  std::vector<char> buffer(1 << 20);
  while (const size_t count = readSome(copy.get(), buffer)) {
    if (!send({buffer.data(), count})) return;
  }
}

}  // namespace tunectl::server
