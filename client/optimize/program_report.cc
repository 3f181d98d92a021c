#include "client/optimize/program_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "client/terminal_text.h"
#include "proto/records.h"
#include "report/roofline.h"
#include "report/text.h"

namespace tunectl::client {
namespace {

constexpr double kLeastListedShare = 0.005;

/// One nest's line of the report.
struct NestOutcome {
  const Profile::Nest* nest;
  double share;
  std::string reason;  ///< Empty where it is tuned.
  std::string tunedWith;
  double speedup = 1;  ///< Of the function that it is tuned with, as are the rest.
  bool isMeasuredInProgram = false;
  std::vector<const Target*> targets;  ///< Those with results.
  std::string boundBy;
  std::optional<double> gainLeft;
};

void addResults(const Prospects& prospects, size_t hotspot, NestOutcome& outcome) {
  double before = 0;
  double after = 0;
  for (const Target& target : prospects.targets) {
    if (target.hotspot != hotspot || !target.job) continue;
    outcome.targets.push_back(&target);
    before += target.seconds;
    after += target.seconds / speedupOf(target.job->result());
  }
  if (outcome.targets.empty()) return;
  const std::optional<double> inProgram = prospects.hotspots[hotspot].speedupInProgram;
  outcome.speedup = inProgram.value_or(before / after);
  outcome.isMeasuredInProgram = inProgram.has_value();

  const std::optional<Roofline> roofline = rooflineOf(*outcome.targets.front()->job);
  if (!roofline || roofline->limit().seconds <= 0) return;
  const Roofline::Form& form = outcome.reason.empty() ? roofline->forms.back() : roofline->forms[0];
  outcome.boundBy = describe(roofline->limitOf(form.order), roofline->roof);
  outcome.gainLeft = std::max(form.seconds.value_or(0) / roofline->limit().seconds, 1.0);
}

std::vector<NestOutcome> outcomesOf(const Prospects& prospects) {
  std::vector<NestOutcome> outcomes;
  for (const Profile::Nest& nest : prospects.profile.nests) {
    NestOutcome outcome = {&nest, nest.seconds / prospects.profile.seconds, nest.place.obstacle()};
    if (outcome.share < kLeastListedShare) break;
    if (nest.kernel) {
      outcome.reason = prospects.hotspots[*nest.kernel].reason;
      outcome.tunedWith = prospects.profile.kernels[*nest.kernel].function;
      addResults(prospects, *nest.kernel, outcome);
    }
    outcomes.push_back(std::move(outcome));
  }
  return outcomes;
}

double speedupOf(const ProgramReport& report) { return report.gain ? report.gain->ratio() : 1; }

bool flagsGainAsMuch(const ProgramReport& report) {
  constexpr double kNoise = 1.05;
  constexpr double kPlainGain = 1.25;  // Also from too few runs for a proof.
  if (!report.flags || report.flags->race.gain.pairs() == 0) return false;
  const Gain& gain = report.flags->race.gain;
  return gain.ratio() > (gain.isProven() ? kNoise : kPlainGain) &&
         gain.ratio() * kNoise > speedupOf(report);
}

std::string gainText(const Gain& gain) {
  const auto interval = gain.interval();
  return fmt::format("{:.2f} times as fast ({})", gain.ratio(),
                     interval ? fmt::format("{:.2f} to {:.2f}, from {} pairs of runs",
                                            interval->first, interval->second, gain.pairs())
                              : "from one pair of runs");
}

std::string flagsText(const FlagTrial& trial) {
  const auto& [gain, fault] = trial.race;
  if (gain.pairs() == 0)
    return fault ? fmt::format("With {} alone, the program {}.\n", trial.flags, *fault) : "";
  return fmt::format("With {} alone, the original is {}{}.\n", trial.flags, gainText(gain),
                     fault ? ", but " + *fault : "");
}

std::string nestsTable(const ProgramReport& report) {
  std::vector<std::vector<std::string>> rows = {{"share", "gain", "nest"}};
  double rest = 1;
  for (const NestOutcome& outcome : outcomesOf(report.prospects)) {
    const Profile::Nest& nest = *outcome.nest;
    rest -= outcome.share;
    std::string place =
        fmt::format("{}:{} in {}", asOneLine(nest.file), nest.place.line(), nest.place.function());
    if (nest.kernel && outcome.tunedWith != nest.place.function())
      place += ", as part of " + outcome.tunedWith;
    std::string_view separator = ", with ";
    for (const auto& [name, value] : nest.sizes)
      place += fmt::format("{}{}={}", std::exchange(separator, " "), name, value);
    rows.push_back({fmt::format("{:.1f}%", 100 * outcome.share),
                    outcome.reason.empty() ? fmt::format("{:.2f}x", outcome.speedup) : "-", place});
    if (!outcome.reason.empty()) rows.push_back({"", "", "  " + asOneLine(outcome.reason)});
    std::set<std::string> whySeeded;
    for (const Target* target : outcome.targets) {
      if (!target->whySeeded.empty() && whySeeded.insert(target->whySeeded).second)
        rows.push_back({"", "", "  tuned on seeded data, since " + asOneLine(target->whySeeded)});
    }
    if (outcome.gainLeft) {
      rows.push_back({"", "",
                      fmt::format("  bound by {}, by an estimate; at most {:.1f}x is left",
                                  outcome.boundBy, *outcome.gainLeft)});
    }
  }
  if (rest >= kLeastListedShare)
    rows.push_back({fmt::format("{:.1f}%", 100 * rest), "-", "all the rest"});
  return formatTable(rows);
}

std::string leftOutText(const std::vector<std::string>& parts) {
  constexpr size_t kMostListed = 8;
  if (parts.empty()) return "";
  std::string text = "\nThe original's own output varies, so these were not compared:\n";
  for (const std::string& part : parts | std::views::take(kMostListed))
    text += fmt::format("  {}\n", asOneLine(part));
  return parts.size() > kMostListed
             ? fmt::format("{}  and {} more\n", text, parts.size() - kMostListed)
             : text;
}

Json intervalJson(const Gain& gain) {
  const auto interval = gain.interval();
  return interval ? Json{interval->first, interval->second} : Json();
}

Json nestJson(const NestOutcome& outcome) {
  const Profile::Nest& nest = *outcome.nest;
  Json entry = {
      {"file", nest.file},      {"line", nest.place.line()}, {"function", nest.place.function()},
      {"share", outcome.share}, {"calls", nest.calls},       {"sizes", nest.sizes}};
  if (outcome.reason.empty()) {
    entry["speedup"] = outcome.speedup;
    entry["measured_in_program"] = outcome.isMeasuredInProgram;
  } else {
    entry["reason"] = outcome.reason;
  }
  if (nest.kernel) entry["tuned_with"] = outcome.tunedWith;
  if (outcome.gainLeft)
    entry.update({{"bound_by", outcome.boundBy}, {"gain_left", *outcome.gainLeft}});
  entry["jobs"] = Json::array();
  for (const Target* target : outcome.targets) {
    entry["jobs"].push_back({{"job_id", target->job->id()},
                             {"sizes", sizesJson(target->job->key().sizes())},
                             {"speedup", tunectl::speedupOf(target->job->result())},
                             {"reused", target->isReused}});
    if (target->job->result().captured()) entry["jobs"].back()["captured"] = true;
    if (!target->whySeeded.empty()) entry["jobs"].back()["why_seeded"] = target->whySeeded;
  }
  return entry;
}

}  // namespace

std::string programText(const ProgramReport& report) {
  std::string text;
  const std::string flags = report.flags ? flagsText(*report.flags) : "";
  if (flagsGainAsMuch(report)) text += "A flag gains as much as tuning. " + flags;
  if (report.gain) {
    const double seconds = report.gain->originalSeconds();
    text += fmt::format(
        "The program is {}: {} in place of {}, with the same output{}.\n", gainText(*report.gain),
        formatSeconds(seconds / report.gain->ratio()), formatSeconds(seconds),
        report.tolerance > 0 ? fmt::format(" to {:g} of each number", report.tolerance) : "");
  } else {
    text += fmt::format("No form makes the program faster, so it is as it was. It runs for {}.\n",
                        formatSeconds(report.prospects.profile.seconds));
  }
  if (!flagsGainAsMuch(report)) text += flags;
  text += '\n' + nestsTable(report) + leftOutText(report.leftOut);
  if (!report.gain) return text;
  return fmt::format(
      "{}\nIt is built with its new loops, which are in {}. To build it so again:\n  {}\n", text,
      report.lock, report.buildCommand);
}

Json programJson(const ProgramReport& report) {
  Json flags;
  if (report.flags && report.flags->race.gain.pairs() > 0) {
    flags = {{"flags", report.flags->flags},
             {"speedup", report.flags->race.gain.ratio()},
             {"speedup_interval", intervalJson(report.flags->race.gain)},
             {"same_output", !report.flags->race.fault},
             {"gains_as_much", flagsGainAsMuch(report)}};
  }
  Json kernels = Json::array();
  for (const NestOutcome& outcome : outcomesOf(report.prospects))
    kernels.push_back(nestJson(outcome));
  return {{"speedup", speedupOf(report)},
          {"speedup_interval", report.gain ? intervalJson(*report.gain) : Json{1.0, 1.0}},
          {"same_output", true},  // A form that changes it is not kept.
          {"tolerance", report.tolerance},
          {"left_out", report.leftOut},
          {"original_seconds",
           report.gain ? report.gain->originalSeconds() : report.prospects.profile.seconds},
          {"flags_alone", flags},
          {"kernels", kernels},
          {"lock", report.lock.empty() ? Json() : Json(report.lock)},
          {"build_command", report.buildCommand},
          {"used_seconds", report.spentSeconds}};
}

}  // namespace tunectl::client
