#include "report/trial_tables.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <map>

#include "proto/objective.h"
#include "proto/records.h"

namespace tunectl {
namespace {

std::string csvField(const Json& value) {
  if (value.is_null()) return "";
  if (!value.is_string()) return value.dump();
  const std::string text = value.get<std::string>();
  if (text.empty()) return "";
  std::string field =
      std::string_view("=+-@\t\r\n ").find(text[0]) == std::string::npos ? "\"" : "\"'";
  for (const char c : text) field += c == '"' ? "\"\"" : std::string(1, c);
  return field + '"';
}

const char* invalidityOf(v1::Outcome outcome) {
  switch (outcome) {
    case v1::OUTCOME_OK: return "correct";
    case v1::OUTCOME_ILLEGAL:
    case v1::OUTCOME_FELL_BACK: return "constraints";
    case v1::OUTCOME_COMPILE_ERROR: return "compile";
    case v1::OUTCOME_WRONG_RESULT: return "correctness";
    case v1::OUTCOME_TIMEOUT:
    case v1::OUTCOME_CUT_OFF: return "timeout";
    default: return "runtime";
  }
}

/// The recipe, and the search's decisions that led to it.
Json configurationOf(const v1::Candidate& candidate) {
  std::map<std::string, Json> decisions;
  for (int r = 0; r < candidate.choices().regions_size(); ++r) {
    const v1::Choices::Region& region = candidate.choices().regions(r);
    decisions[fmt::format("region{}.layout", r)] = region.layout();
    for (int u = 0; u < region.units_size(); ++u) {
      const v1::Choices::Unit& unit = region.units(u);
      if (!unit.shape().empty())
        decisions[fmt::format("region{}.nest{}.shape", r, u)] = unit.shape();
      for (const auto& [name, answer] : unit.answers())
        decisions[fmt::format("region{}.nest{}.{}", r, u, name)] = answer;
    }
  }
  Json configuration = {{"recipe", candidate.recipe()}};
  configuration.update(Json(decisions));
  return configuration;
}

Json measurementsOf(const v1::Trial& trial) {
  Json list = Json::array();
  if (!trial.has_measurement()) return list;
  const std::map<v1::Objective, const char*> units = {{v1::OBJECTIVE_TIME, "s"},
                                                      {v1::OBJECTIVE_ENERGY, "J"},
                                                      {v1::OBJECTIVE_EDP, "J s"},
                                                      {v1::OBJECTIVE_STALLS, "cycles"}};
  for (const auto& [objective, unit] : units) {
    if (const std::optional<double> score = scoreOf(trial.measurement(), objective)) {
      list.push_back({{"name", nameOf(objective)}, {"value", *score}, {"unit", unit}});
    }
  }
  return list;
}

}  // namespace

std::string trialsCsv(const std::vector<v1::Trial>& trials) {
  const std::vector<std::string> columns = {
      "number",          "outcome",          "seconds",
      kJoules,           kStallCycles,       "drift",
      "compile_seconds", "predicted_cycles", "finished_at_seconds",
      "worker",          "recipe",           "detail"};
  std::string text = fmt::format("{}\r\n", fmt::join(columns, ","));
  for (const v1::Trial& trial : trials) {
    Json row = trialJson(trial);
    row["predicted_cycles"] = trial.candidate().predicted_cycles();
    std::vector<std::string> fields;
    fields.reserve(columns.size());
    for (const std::string& column : columns) fields.push_back(csvField(row[column]));
    text += fmt::format("{}\r\n", fmt::join(fields, ","));
  }
  return text;
}

Json trialsT4(const v1::Job& job, const std::vector<v1::Trial>& trials) {
  Json results = Json::array();
  for (const v1::Trial& trial : trials) {
    Json times = {{"runtimes", trial.measurement().samples()}};
    if (trial.compile_seconds() > 0) {  // Readers disagree on the name.
      times["compilation_time"] = trial.compile_seconds();
      times["compilation"] = trial.compile_seconds();
    }
    Json result = {{"configuration", configurationOf(trial.candidate())},
                   {"objectives", Json::array({nameOf(job.options().objective())})},
                   {"times", times},
                   {"invalidity", invalidityOf(trial.outcome())},
                   {"correctness", trial.outcome() == v1::OUTCOME_OK ? 1 : 0},
                   {"measurements", measurementsOf(trial)}};
    if (trial.finished_unix_seconds() > 0)
      result["timestamp"] =
          fmt::format("{:%FT%T}+00:00", fmt::gmtime(trial.finished_unix_seconds()));
    results.push_back(result);
  }
  return {{"schema_version", "1.0.0"},
          {"metadata",
           {{"timeunit", "seconds"},
            {"function", job.key().function()},
            {"sizes", sizesJson(job.key().sizes())},
            {"machine", machineJson(job.machine())}}},
          {"results", results}};
}

}  // namespace tunectl
