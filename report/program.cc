#include "report/program.h"

#include <fmt/core.h>

#include <algorithm>

#include "report/text.h"

namespace tunectl {
namespace {

using Report = v1::ProgramReport;

/// A roofline counts only work that is sure to run, and so none that is under a branch on data.
bool isExplained(const Report::Nest& nest) {
  constexpr double kFurthestLimit = 30;
  return !nest.bound_by().empty() && nest.gain_left() <= kFurthestLimit;
}

std::string gainText(const Report::Gain& gain) {
  return fmt::format("{:.2f} times as fast ({})", gain.speedup(),
                     gain.pairs() > 1 ? fmt::format("{:.2f} to {:.2f}, from {} pairs of runs",
                                                    gain.low(), gain.high(), gain.pairs())
                                      : "from one pair of runs");
}

std::string verdictOnForms(const Report& report) {
  const double seconds = report.original_seconds();
  if (!report.has_gain()) {
    return fmt::format("No form makes the program faster, so it is as it was. It runs for {}.",
                       formatSeconds(seconds));
  }
  return fmt::format(
      "The program is {}: {} in place of {}, with the same output{}.", gainText(report.gain()),
      formatSeconds(seconds / report.gain().speedup()), formatSeconds(seconds),
      report.tolerance() > 0 ? fmt::format(" to {:g} of each number", report.tolerance()) : "");
}

std::string verdictOnFlags(const Report::FlagsAlone& trial) {
  if (!trial.has_gain())
    return fmt::format("With {} alone, the program {}.", trial.flags(), trial.fault());
  return fmt::format("With {} alone, the original is {}{}.", trial.flags(), gainText(trial.gain()),
                     trial.fault().empty() ? "" : ", but " + trial.fault());
}

Json intervalOf(const Report::Gain& gain) {
  return gain.pairs() > 1 ? Json{gain.low(), gain.high()} : Json();
}

Json flagsJson(const Report::FlagsAlone& trial) {
  if (!trial.has_gain()) return {};
  return {{"flags", trial.flags()},
          {"speedup", trial.gain().speedup()},
          {"speedup_interval", intervalOf(trial.gain())},
          {"same_output", trial.fault().empty()},
          {"gains_as_much", trial.gains_as_much()}};
}

Json nestJson(const Report::Nest& nest) {
  Json entry = {{"file", nest.file()},         {"line", nest.line()},
                {"function", nest.function()}, {"share", nest.share()},
                {"calls", nest.calls()},       {"sizes", sizesJson(nest.sizes())}};
  if (nest.reason().empty()) {
    entry["speedup"] = nest.speedup();
    entry["measured_in_program"] = nest.measured_in_program();
  } else {
    entry["reason"] = nest.reason();
  }
  if (!nest.tuned_with().empty()) entry["tuned_with"] = nest.tuned_with();
  if (isExplained(nest))
    entry.update({{"bound_by", nest.bound_by()}, {"gain_left", nest.gain_left()}});
  entry["jobs"] = Json::array();
  for (const Report::Answer& answer : nest.answers()) {
    Json& job = entry["jobs"].emplace_back(Json{{"job_id", answer.job_id()},
                                                {"sizes", sizesJson(answer.sizes())},
                                                {"speedup", answer.speedup()},
                                                {"reused", answer.reused()}});
    if (answer.captured()) job["captured"] = true;
    if (!answer.why_seeded().empty()) job["why_seeded"] = answer.why_seeded();
  }
  return entry;
}

}  // namespace

double speedupOf(const Report& report) { return report.has_gain() ? report.gain().speedup() : 1; }

std::vector<std::string> verdictsOf(const Report& report) {
  const Report::FlagsAlone& trial = report.flags_alone();
  if (trial.gains_as_much())
    return {"A flag gains as much as tuning. " + verdictOnFlags(trial), verdictOnForms(report)};
  if (!trial.has_gain() && trial.fault().empty()) return {verdictOnForms(report)};
  return {verdictOnForms(report), verdictOnFlags(trial)};
}

std::vector<std::string> notesOn(const Report::Nest& nest) {
  std::vector<std::string> notes;
  if (!nest.reason().empty()) notes.push_back(nest.reason());
  for (const Report::Answer& answer : nest.answers()) {
    const std::string note = "tuned on seeded data, since " + answer.why_seeded();
    if (!answer.why_seeded().empty() && std::ranges::count(notes, note) == 0) notes.push_back(note);
  }
  if (isExplained(nest)) {
    notes.push_back(fmt::format("bound by {}, by an estimate; at most {:.1f}x is left",
                                nest.bound_by(), nest.gain_left()));
  } else if (!nest.bound_by().empty()) {
    notes.emplace_back("the roofline does not explain its time");
  }
  return notes;
}

double restOf(const Report& report) {
  double rest = 1;
  for (const Report::Nest& nest : report.nests()) rest -= nest.share();
  return rest < kLeastListedShare ? 0 : rest;
}

Json programJson(const v1::ProgramRecord& record) {
  const Report& report = record.report();
  Json kernels = Json::array();
  for (const Report::Nest& nest : report.nests()) kernels.push_back(nestJson(nest));
  return {{"program_id", record.id() == 0 ? Json() : Json(record.id())},
          {"speedup", speedupOf(report)},
          {"speedup_interval", report.has_gain() ? intervalOf(report.gain()) : Json{1.0, 1.0}},
          {"same_output", true},  // A form that changes it is not kept.
          {"tolerance", report.tolerance()},
          {"left_out", report.left_out()},
          {"original_seconds", report.original_seconds()},
          {"flags_alone", flagsJson(report.flags_alone())},
          {"kernels", kernels},
          {"lock", report.lock().empty() ? Json() : Json(report.lock())},
          {"build_command", report.build_command()},
          {"used_seconds", record.used_seconds()}};
}

}  // namespace tunectl
