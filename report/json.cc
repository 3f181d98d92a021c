#include "report/json.h"

#include "proto/records.h"
#include "report/roofline.h"
#include "report/summary.h"

namespace tunectl {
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
  object["cold"] = key.cold();
  object["target"] = nameOf(key.target());
  object["space"] = key.keeps_to_xfor() ? "xfor" : "all";
}

Json resultJson(const v1::Result& result) {
  const v1::Verdict* time = verdictOn(result.verdicts(), v1::OBJECTIVE_TIME);
  Json object = {
      {"speedup", speedupOf(result)},
      {"speedup_interval", time && time->high() > 0 ? Json{time->low(), time->high()} : Json()},
      {"baseline", measurementJson(result.baseline())},
      {"best", bestJson(result.best(), result.recipe(), true)},
      {"tuned", isTuned(result)}};
  if (!isTuned(result)) object["why_original"] = result.why_original();
  object["checks"] = result.checks();
  if (result.captured()) object["captured"] = true;
  if (!result.worker().empty()) {
    object["confirmed_by"] = {{"worker", result.worker()}, {"version", result.version()}};
  }
  if (!result.compiler().empty()) object["cc"] = result.compiler();
  if (const v1::Sides& sides = result.sides(); result.has_sides()) {
    object["gpu"] = {
        {"seconds", sides.gpu_seconds()},
        {"cpu_seconds", sides.cpu_seconds()},
        {"recipe", sides.gpu_recipe()},
        {"wins_from", sides.gpu_wins_from().empty() ? Json() : sizesJson(sides.gpu_wins_from())}};
  }
  if (result.has_estimate()) {
    const v1::LoopEstimate& loop = result.estimate();
    object["estimate"] = {{"model", loop.cpu()},
                          {"time_share", loop.time_share()},
                          {"instructions", loop.instructions()},
                          {"cycles_per_iteration", loop.cycles_per_iteration()},
                          {"bound_by", loop.bound_by()}};
    if (!loop.port().empty()) object["estimate"]["port"] = loop.port();
  }
  return object;
}

Json unavailableJson(const v1::Job& job) {
  Json reasons = Json::object();
  for (const v1::Checkup::Finding& finding : job.unavailable()) {
    reasons[finding.subject()] = finding.detail();
  }
  for (const char* metric : {kJoules, kStallCycles}) {
    if (job.has_baseline() && !valueOf(job.baseline(), metric) && !reasons.contains(metric)) {
      reasons[metric] = "the worker gave no reading";
    }
  }
  return reasons;
}

void addTimes(Json& object, const v1::Job& job) {
  object["speedup"] = object["baseline"] = object["best"] = nullptr;
  if (const auto idle = valueOf(job.baseline(), kIdleWatts)) object[kIdleWatts] = *idle;
  for (const v1::Trial& trial : job.front()) object["front"].push_back(trialJson(trial));
  if (job.has_result()) {
    object.update(resultJson(job.result()));
    if (const std::string missed = missedCompilerOf(job); !missed.empty()) {
      object["cc_unavailable"] = missed;
    }
    object["best_job_id"] = job.best_job_id();
    for (const v1::Result& other : job.other_results()) {
      object["other_objectives"][nameOf(other.objective())] = resultJson(other);
    }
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
  // A map of protobuf's has no order.
  for (const auto& [name, metric] : std::map<std::string, v1::Metric>(
           measurement.metrics().begin(), measurement.metrics().end())) {
    if (name == kIdleWatts) continue;
    object[name] = metric.value();
    object["metrics"][name] = {{"source", metric.source()}, {"samples", metric.samples()}};
  }
  if (const auto joules = valueOf(measurement, kJoules))
    object["watts"] = *joules / measurement.seconds();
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
          {"memory_bytes", machine.memory_bytes()},
          {"gpu", machine.has_gpu() ? Json(machine.gpu().name()) : Json()}};
}

Json checkupJson(const v1::Checkup& checkup) {
  const auto findingsJson = [](const Findings& findings, const char* good) {
    Json object = Json::object();
    for (const v1::Checkup::Finding& finding : findings) {
      object[finding.subject()] = {{good, finding.good()}, {"detail", finding.detail()}};
      if (!finding.good()) object[finding.subject()]["remedy"] = finding.remedy();
    }
    return object;
  };
  Json unavailable = Json::object();
  for (const v1::Checkup::Finding& finding : checkup.metrics()) {
    if (!finding.good()) unavailable[finding.subject()] = finding.detail();
  }
  return {{"metrics", findingsJson(checkup.metrics(), "available")},
          {"unavailable", unavailable},
          {"gpu", findingsJson(checkup.gpu(), "available")},
          {"noise", findingsJson(checkup.noise(), "quiet")}};
}

Json trialJson(const v1::Trial& trial) {
  Json object = {{"number", trial.number()},
                 {"recipe", trial.candidate().recipe()},
                 {"outcome", nameOf(trial.outcome())},
                 {"seconds", nullptr}};
  if (trial.has_measurement()) {
    object.update(measurementJson(trial.measurement()));
    object["nest_seconds"] = trial.measurement().nest_seconds();
    if (trial.compile_seconds() > 0) object["compile_seconds"] = trial.compile_seconds();
    object["drift"] = driftOf(trial);
    if (trial.has_rival()) object["rival_samples"] = trial.rival().samples();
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
  object["objective"] = nameOf(job.options().objective());
  object["machine"] = job.has_machine() ? machineJson(job.machine()) : Json();
  addTimes(object, job);
  if (const auto roofline = rooflineOf(job)) object["roofline"] = rooflineJson(*roofline);
  object["unavailable"] = unavailableJson(job);
  addProgress(object, job);
  if (!job.note().empty()) object["note"] = job.note();
  if (!job.why_seeded().empty()) object["why_seeded"] = job.why_seeded();
  object["warnings"] = warningsOf(job);
  if (job.has_failure()) object["error"] = job.failure().message();
  if (!job.submitter().empty()) object["submitter"] = job.submitter();
  if (!job.forgotten_by().empty()) object["forgotten_by"] = job.forgotten_by();
  if (!job.imported_by().empty()) object["imported_by"] = job.imported_by();
  if (job.pruned()) object["pruned"] = true;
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

}  // namespace tunectl
