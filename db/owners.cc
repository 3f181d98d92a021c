#include "db/owners.h"

#include <algorithm>
#include <cmath>

#include "proto/records.h"

namespace tunectl::db {
namespace {

void fillVacancies(Store& store, const std::vector<v1::Job>& jobs, v1::Objective objective) {
  std::multimap<std::pair<bool, double>, const v1::Job*> ranking;
  for (const v1::Job& job : jobs) {
    for (const v1::Result* result : resultsOf(job)) {
      if (result->objective() != objective) continue;
      const double score = scoreOf(result->best(), objective).value_or(INFINITY);
      ranking.emplace(std::pair(!isTuned(*result), score), &job);
    }
  }
  for (const auto& [rank, job] : ranking) {
    if (!store.bestLike(*job, objective)) store.makeBest(*job, objective);
  }
}

}  // namespace

std::string formerOwnerOf(const v1::Job& job) {
  // An imported job's submitter is a name on another server.
  return job.imported_by().empty() ? job.submitter() : job.imported_by();
}

void separateBests(Store& store, std::vector<v1::Job> jobs) {
  for (const v1::Objective objective : kObjectives) fillVacancies(store, jobs, objective);
  for (v1::Job& job : jobs) {
    if (!job.has_result()) continue;
    const auto holderFor = [&](int64_t named, v1::Objective objective) {
      const std::optional<v1::Job> holder = store.job(named);
      const bool isAnothers = holder && holder->owner() != job.owner();
      return isAnothers ? store.bestLike(job, objective).value().id() : named;
    };
    const auto repoint = [&](v1::Result& result) {
      result.set_best_job_id(holderFor(result.best_job_id(), result.objective()));
    };
    job.set_best_job_id(holderFor(job.best_job_id(), job.result().objective()));
    repoint(*job.mutable_result());
    std::ranges::for_each(*job.mutable_other_results(), repoint);
    store.saveJob(job);
  }
}

}  // namespace tunectl::db
