#include "client/json.h"

#include "client/metrics.h"
#include "client/summary.h"
#include "proto/records.h"

namespace tunectl::client {
namespace {

Json bestJson(const v1::Measurement& measurement, const std::string& recipe, bool confirmed) {
  Json best = measurementJson(measurement);
  best["recipe"] = recipe;
  best["confirmed"] = confirmed;
  return best;
}

void addKey(Json& object, const v1::KernelKey& key) {
  object["function"] = key.function();
  object["sizes"] = sizesJson(key.sizes());
  object["size_origins"] = Json::object();
  for (const v1::Size& size : key.sizes()) object["size_origins"][size.name()] = size.origin();
  object["settings"] = Json::object();
  for (const v1::Setting& setting : key.settings()) {
    object["settings"][setting.name()] = setting.value();
  }
  object["threads"] = key.threads();
  object["fp"] = nameOf(key.floating_point());
}

void addTimes(Json& object, const v1::Job& job) {
  object["speedup"] = object["baseline"] = object["best"] = nullptr;
  if (job.has_result()) {
    const v1::Result& result = job.result();
    object["speedup"] = speedupOf(result);
    object["baseline"] = measurementJson(result.baseline());
    object["best"] = bestJson(result.best(), result.recipe(), true);
    object["tuned"] = isTuned(result);
    if (!isTuned(result)) object["why_original"] = result.why_original();
    object["checks"] = result.checks();
    object["best_job_id"] = job.best_job_id();
    return;
  }
  if (job.has_baseline()) object["baseline"] = measurementJson(job.baseline());
  if (job.has_leader()) {
    object["speedup"] = leaderSpeedup(job);
    object["best"] = bestJson(job.leader().measurement(), job.leader().candidate().recipe(), false);
  }
}

void addProgress(Json& object, const v1::Job& job) {
  object["trials"] = job.trials();
  object["failures"] = std::map<std::string, int>(job.failures().begin(), job.failures().end());
  object["budget_seconds"] = job.options().budget_seconds();
  object["used_seconds"] = job.used_seconds();
  if (job.baseline().has_reduced()) {
    object["search_sizes"] = sizesJson(job.baseline().reduced().sizes());
  }
  object["seed"] = job.options().seed();
  if (job.state() == v1::JOB_STATE_RUNNING) object["phase"] = nameOf(job.phase());
  if (!job.waiting_for().empty()) object["waiting_for"] = job.waiting_for();
  if (job.search_end() != v1::SEARCH_END_UNSPECIFIED) object["ended_by"] = nameOf(job.search_end());
  if (const std::string overrun = overrunOf(job); !overrun.empty()) object["over_budget"] = overrun;
}

}  // namespace

Json sizesJson(const google::protobuf::RepeatedPtrField<v1::Size>& sizes) {
  Json object = Json::object();
  for (const v1::Size& size : sizes) object[size.name()] = size.value();
  return object;
}

Json measurementJson(const v1::Measurement& measurement) {
  Json object = {{"seconds", measurement.seconds()}, {"samples", measurement.samples()}};
  if (measurement.has_reduced()) object["reduced_sizes"] = sizesJson(measurement.reduced().sizes());
  return object;
}

Json predictionJson(const v1::Candidate& candidate) {
  return {{"traffic_bytes", candidate.predicted_traffic_bytes()},
          {"cycles", candidate.predicted_cycles()}};
}

Json machineJson(const v1::Machine& machine) {
  return {{"class", machine.machine_class()},
          {"cpu_model", machine.cpu_model()},
          {"isa", machine.isa()},
          {"cache_bytes", machine.cache_bytes()},
          {"cores", machine.cores()},
          {"memory_bytes", machine.memory_bytes()}};
}

Json trialJson(const v1::Trial& trial) {
  Json object = {{"number", trial.number()},
                 {"recipe", trial.candidate().recipe()},
                 {"outcome", nameOf(trial.outcome())},
                 {"seconds", nullptr}};
  if (trial.has_measurement()) {
    object.update(measurementJson(trial.measurement()));
    object["nest_seconds"] = trial.measurement().nest_seconds();
  }
  if (!trial.detail().empty()) object["detail"] = trial.detail();
  object["predicted"] = predictionJson(trial.candidate());
  object["worker"] = trial.worker();
  object["finished_at_seconds"] = trial.finished_at_seconds();
  return object;
}

Json jobJson(const v1::Job& job) {
  Json object = {{"job_id", job.id()}, {"state", nameOf(job.state())}, {"file", job.file()}};
  addKey(object, job.key());
  object["objective"] = "time";
  object["machine"] = job.has_machine() ? machineJson(job.machine()) : Json();
  addTimes(object, job);
  object["unavailable"] = unavailableMetrics();
  addProgress(object, job);
  object["warnings"] = warningsOf(job);
  if (job.has_failure()) object["error"] = job.failure().message();
  object["submitted_unix_seconds"] = job.submitted_unix_seconds();
  object["version"] = job.version();
  return object;
}

Json jobsJson(const std::vector<v1::Job>& jobs) {
  Json object = jobJson(jobs.front());
  if (jobs.size() == 1) return object;
  for (const v1::Job& job : jobs) object["jobs"].push_back(jobJson(job));
  return object;
}

}  // namespace tunectl::client
