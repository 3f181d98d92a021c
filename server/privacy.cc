#include "server/privacy.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/hash.h"
#include "proto/records.h"

namespace tunectl::server {
namespace {

void clearOrigins(google::protobuf::RepeatedPtrField<v1::Size>& sizes) {
  for (v1::Size& size : sizes) size.clear_origin();
}

v1::Measurement withoutOrigins(v1::Measurement measurement) {
  if (measurement.has_reduced()) clearOrigins(*measurement.mutable_reduced()->mutable_sizes());
  return measurement;
}

/// Lists what may leave, so that a field that is added to a job stays with its owner.
v1::Job borrowed(db::Store& store, const v1::Job& job) {
  const v1::Result& theirs = job.result();
  v1::Job lent;
  lent.set_state(v1::JOB_STATE_DONE);
  *lent.mutable_key() = job.key();
  clearOrigins(*lent.mutable_key()->mutable_sizes());
  lent.mutable_options()->set_objective(theirs.objective());
  *lent.mutable_machine() = job.machine();
  if (job.machine().has_gpu()) lent.mutable_machine()->mutable_gpu()->clear_bus_id();
  if (job.has_roof()) *lent.mutable_roof() = job.roof();
  *lent.mutable_demands() = job.demands();

  v1::Result& result = *lent.mutable_result();
  result.set_objective(theirs.objective());
  result.set_trial(isTuned(theirs) ? 1 : 0);
  result.set_recipe(theirs.recipe());
  if (!isTuned(theirs)) result.set_why_original("another user's search found nothing better");
  *result.mutable_baseline() = withoutOrigins(theirs.baseline());
  *result.mutable_best() = withoutOrigins(theirs.best());
  *result.mutable_verdicts() = theirs.verdicts();
  if (theirs.has_order()) *result.mutable_order() = theirs.order();

  v1::StoredCode& stored = *lent.mutable_borrowed();
  if (const auto code = store.code(job.id(), theirs.objective())) *stored.mutable_code() = *code;
  return lent;
}

std::string variantButForSpace(v1::KernelKey key) {
  key.clear_keeps_to_xfor();
  return variantOf(key);
}

bool isAskedFor(const v1::Job& job, v1::KernelKey wanted) {
  *wanted.mutable_sizes() = job.key().sizes();
  return variantButForSpace(wanted) == variantButForSpace(job.key());
}

}  // namespace

std::optional<db::Reader> readerOf(const Caller& caller) {
  if (caller.isAdmin()) return std::nullopt;
  return db::Reader{caller.name, caller.user};
}

bool maySee(db::Store& store, const Caller& caller, const v1::Job& job) {
  if (caller.isAdmin() || job.owner() == caller.user) return true;
  v1::Grant grant;
  grant.set_job_id(job.id());
  grant.set_reader(caller.name);
  return store.isGranted(job.owner(), grant);
}

v1::Job visibleJob(db::Store& store, const Caller& caller, int64_t id) {
  std::optional<v1::Job> job = store.job(id);
  if (job && maySee(store, caller, *job)) return *std::move(job);
  throw InputError(
      fmt::format("there is no job {}{}", id, caller.isAdmin() ? "" : " that you may see"),
      "see `tunectl jobs`");
}

v1::Job changeableJob(db::Store& store, const Caller& caller, int64_t id) {
  v1::Job job = visibleJob(store, caller, id);
  if (caller.isAdmin() || job.owner() == caller.user) return job;
  throw Denied(Denied::Cause::WrongRole, fmt::format("job {} is not yours", id),
               "ask its submitter or an admin");
}

v1::Job shownTo(db::Store& store, const Caller& caller, v1::Job job) {
  if (caller.isAdmin() || job.owner() == caller.user || !job.has_result()) return job;
  const auto hideHolder = [&](v1::Result& result) {
    const std::optional<v1::Job> holder = store.job(result.best_job_id());
    if (!holder || !maySee(store, caller, *holder)) result.set_best_job_id(job.id());
  };
  hideHolder(*job.mutable_result());
  std::ranges::for_each(*job.mutable_other_results(), hideHolder);
  job.set_best_job_id(job.result().best_job_id());
  return job;
}

/// No time decides among owners, since a submitter can spoil the timing of their own kernel.
v1::JobList resultsFor(db::Store& store, const Caller& caller,
                       const v1::ListResultsRequest& request) {
  enum class Tie { Own, Shared, None };
  const bool hasKernel = sha256(request.proof()) == request.meaning();
  std::multimap<Tie, v1::Job> offers;
  for (v1::Job& job : store.everyonesBests(request.meaning(), request.objective())) {
    if (maySee(store, caller, job)) {
      const Tie tie = job.owner() == caller.user ? Tie::Own : Tie::Shared;
      offers.emplace(tie, std::move(job));
    } else if (hasKernel && isAskedFor(job, request.wanted()) && !job.captured()) {
      offers.emplace(Tie::None, std::move(job));
    }
  }
  // A client chooses between the two spaces by time, so both come from one owner.
  std::map<std::pair<std::string, std::string>, std::string> suppliers;
  v1::JobList list;
  for (const auto& [tie, job] : offers) {
    const std::pair place(variantButForSpace(job.key()), job.machine().machine_class());
    if (suppliers.try_emplace(place, job.owner()).first->second != job.owner()) continue;
    *list.add_jobs() = tie == Tie::None ? borrowed(store, job) : shownTo(store, caller, job);
  }
  return list;
}

}  // namespace tunectl::server
