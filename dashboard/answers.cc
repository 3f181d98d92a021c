#include "dashboard/answers.h"

#include <fmt/format.h>

#include "dashboard/recipe_steps.h"
#include "proto/records.h"
#include "report/program.h"
#include "report/roofline.h"
#include "report/summary.h"

namespace tunectl::dashboard {
namespace {

/// A job that is still running has a roof too, with the original alone under it.
std::optional<Roofline> rooflineSoFar(const v1::Job& job) {
  if (job.has_result() || !job.has_roof()) return rooflineOf(job);
  Roofline roofline = rooflineOf(job.roof(), job.demands(), job, nullptr);
  if (!job.baseline().has_reduced()) roofline.forms[0].seconds = job.baseline().seconds();
  return roofline;
}

Json bestTrialOf(const v1::Job& job) {
  if (job.has_result()) return isTuned(job.result()) ? Json(job.result().trial()) : Json();
  return job.has_leader() && !job.pruned() ? Json(job.leader().number()) : Json();
}

const char* stateOf(const v1::ProgramRecord& record) {
  switch (record.state()) {
    case v1::ProgramRecord::STATE_RUNNING: return "running";
    case v1::ProgramRecord::STATE_DONE: return "done";
    case v1::ProgramRecord::STATE_FAILED: return "failed";
    case v1::ProgramRecord::STATE_INTERRUPTED: return "interrupted";
    default: return "lost";
  }
}

}  // namespace

Json detailedJobJson(const v1::Job& job) {
  Json object = jobJson(job);
  object["revision"] = job.revision();
  object["command"] = job.options().command();
  if (const v1::UserCompiler& named = job.options().compiler();
      named.required() && !object.contains("cc"))
    object["cc"] = fmt::to_string(fmt::join(named.words(), " "));
  object["best_trial"] = bestTrialOf(job);
  if (Json& best = object["best"]; !best.is_null()) best["steps"] = stepsJson(best["recipe"]);
  object["search_baseline"] = job.has_baseline() ? measurementJson(job.baseline()) : Json();
  for (const v1::Result& other : job.other_results()) {
    object["other_objectives"][nameOf(other.objective())]["best_trial"] =
        isTuned(other) ? Json(other.trial()) : Json();
  }
  object["remedies"] = Json::object();
  for (const v1::Checkup::Finding& finding : job.unavailable()) {
    object["remedies"][finding.subject()] = finding.remedy();
  }
  object["verdicts"] = Json::array();
  if (const std::optional<Roofline> roofline = rooflineSoFar(job)) {
    object["roofline"] = rooflineJson(*roofline);
    Rows rows;
    addVerdicts(rows, *roofline);
    for (const std::vector<std::string>& row : rows) object["verdicts"].push_back(row.back());
  }
  return object;
}

Json detailedTrialJson(const v1::Trial& trial) {
  Json object = trialJson(trial);
  object["steps"] = stepsJson(trial.candidate().recipe());
  object["knobs"] = knobsJson(trial.candidate().recipe());
  return object;
}

Json briefTrialJson(const v1::Trial& trial) {
  Json object = Json::object();
  object["number"] = trial.number();
  object["recipe"] = trial.candidate().recipe();
  object["knobs"] = knobsJson(trial.candidate().recipe());
  object["outcome"] = nameOf(trial.outcome());
  object["seconds"] = trial.has_measurement() ? Json(trial.measurement().seconds()) : Json();
  for (const char* metric : {kJoules, kStallCycles}) {
    if (const auto value = valueOf(trial.measurement(), metric)) object[metric] = *value;
  }
  if (trial.has_measurement()) object["drift"] = driftOf(trial);
  object["predicted"]["cycles"] = trial.candidate().predicted_cycles();
  object["finished_at_seconds"] = trial.finished_at_seconds();
  return object;
}

Json workerJson(const v1::WorkerList::Entry& entry) {
  const v1::Worker& worker = entry.worker();
  Json object = {{"name", worker.name()},
                 {"node", worker.node()},
                 {"machine", machineJson(worker.machine())},
                 {"job_id", entry.job_id() == 0 ? Json() : Json(entry.job_id())},
                 {"busy", entry.job_id() != 0 || entry.serves_another()},
                 {"trials", entry.trials()},
                 {"version", worker.version()},
                 {"allowed_compilers", worker.allowed_compilers()},
                 {"confined", worker.unconfined().empty()},
                 {"draining", worker.draining()}};
  if (!entry.obstacle().empty()) object["obstacle"] = entry.obstacle();
  object.update(checkupJson(worker.checkup()));
  return object;
}

Json briefProgramJson(const v1::ProgramRecord& record) {
  const v1::ProgramReport& report = record.report();
  Json object = {{"program_id", record.id()},
                 {"state", stateOf(record)},
                 {"folder", record.folder()},
                 {"build", record.withheld() ? Json() : Json(record.build())},
                 {"run", record.withheld() ? Json() : Json(record.run())},
                 {"submitter", record.submitter()},
                 {"started_unix_seconds", record.started_unix_seconds()},
                 {"budget_seconds", record.budget_seconds()},
                 {"used_seconds", record.used_seconds()},
                 {"step", record.steps().empty() ? "" : record.steps().rbegin()->text()},
                 {"speedup", Json()}};
  if (record.has_report()) {
    object["speedup"] = speedupOf(report);
    object["tuned"] = report.has_gain();
    object["flag_gains_as_much"] = report.flags_alone().gains_as_much();
  }
  return object;
}

Json detailedProgramJson(const v1::ProgramRecord& record) {
  Json object = briefProgramJson(record);
  object["steps"] = Json::array();
  for (const v1::ProgramRecord::Step& step : record.steps()) {
    object["steps"].push_back({{"text", step.text()},
                               {"began_seconds", step.began_seconds()},
                               {"job_id", step.job_id() == 0 ? Json() : Json(step.job_id())}});
  }
  if (!record.error().empty()) object["error"] = record.error();
  if (!record.has_report()) return object;

  const v1::ProgramReport& report = record.report();
  object.update(programJson(record));
  object["verdicts"] = verdictsOf(report);
  object["rest_share"] = restOf(report);
  object["more_left_out"] = report.more_left_out();
  for (int k = 0; k < report.nests_size(); ++k)
    object["kernels"][k]["notes"] = notesOn(report.nests(k));
  return object;
}

}  // namespace tunectl::dashboard
