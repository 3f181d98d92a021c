#include "client/optimize/program_report.h"

#include <algorithm>

#include "proto/records.h"
#include "report/program.h"
#include "report/roofline.h"

namespace tunectl::client {
namespace {

v1::ProgramReport::Gain recordOf(const Gain& gain) {
  v1::ProgramReport::Gain record;
  record.set_speedup(gain.ratio());
  record.set_pairs(gain.pairs());
  if (const auto interval = gain.interval()) {
    record.set_low(interval->first);
    record.set_high(interval->second);
  }
  return record;
}

v1::ProgramReport::FlagsAlone recordOf(const FlagTrial& trial, double speedupOfForms) {
  constexpr double kNoise = 1.05;
  constexpr double kPlainGain = 1.25;  // Also from too few runs for a proof.
  const auto& [gain, fault] = trial.race;
  v1::ProgramReport::FlagsAlone record;
  record.set_flags(trial.flags);
  record.set_fault(fault.value_or(""));
  if (gain.pairs() == 0) return record;
  *record.mutable_gain() = recordOf(gain);
  record.set_gains_as_much(gain.ratio() > (gain.isProven() ? kNoise : kPlainGain) &&
                           gain.ratio() * kNoise > speedupOfForms);
  return record;
}

v1::ProgramReport::Answer answerOf(const Target& target) {
  const v1::Job& job = *target.job;
  v1::ProgramReport::Answer answer;
  // A lock has no time of submission, and its numbers may be another server's.
  if (job.submitted_unix_seconds() != 0) answer.set_job_id(job.id());
  *answer.mutable_sizes() = job.key().sizes();
  answer.set_speedup(speedupOf(job.result()));
  answer.set_reused(target.isReused);
  answer.set_captured(job.result().captured());
  answer.set_why_seeded(target.whySeeded);
  return answer;
}

void addResults(const Prospects& prospects, size_t hotspot, v1::ProgramReport::Nest& nest) {
  const Target* longest = nullptr;
  double before = 0;
  double after = 0;
  for (const Target& target : prospects.targets) {
    if (target.hotspot != hotspot || !target.job) continue;
    if (longest == nullptr) longest = &target;
    *nest.add_answers() = answerOf(target);
    before += target.seconds;
    after += target.seconds / speedupOf(target.job->result());
  }
  if (longest == nullptr) return;
  const std::optional<double> inProgram = prospects.hotspots[hotspot].speedupInProgram;
  nest.set_speedup(inProgram.value_or(before / after));
  nest.set_measured_in_program(inProgram.has_value());

  const std::optional<Roofline> roofline = rooflineOf(*longest->job);
  if (!roofline || roofline->limit().seconds <= 0) return;
  const Roofline::Form& form = nest.reason().empty() ? roofline->forms.back() : roofline->forms[0];
  nest.set_bound_by(describe(roofline->limitOf(form.order), roofline->roof));
  nest.set_gain_left(std::max(form.seconds.value_or(0) / roofline->limit().seconds, 1.0));
}

/// Empty where its function's jobs cover it, or there are none.
std::string whyLeftOutOfJobs(const Profile::Nest& nest, const Prospects& prospects) {
  const auto target = std::ranges::find(prospects.targets, *nest.kernel, &Target::hotspot);
  if (target == prospects.targets.end()) return "";
  if (std::ranges::count(target->call.flags.lines, nest.regionLine) == 0)
    return "it takes under 2% of the time of its function's loops";
  return std::ranges::count(target->kernel().left_lines(), nest.regionLine) == 0
             ? ""
             : "input, output or a call stands between it and its function's hotter loops";
}

v1::ProgramReport::Nest recordOf(const Profile::Nest& nest, const Prospects& prospects) {
  v1::ProgramReport::Nest record;
  record.set_file(nest.file);
  record.set_line(nest.place.line());
  record.set_function(nest.place.function());
  record.set_share(nest.seconds / prospects.profile.seconds);
  record.set_calls(nest.calls);
  for (const auto& [name, value] : nest.sizes) {
    v1::Size& size = *record.add_sizes();
    size.set_name(name);
    size.set_value(value);
  }
  record.set_speedup(1);
  record.set_reason(nest.kernel ? prospects.hotspots[*nest.kernel].reason : nest.place.obstacle());
  if (nest.kernel) {
    record.set_tuned_with(prospects.profile.kernels[*nest.kernel].function);
    const std::string apart = whyLeftOutOfJobs(nest, prospects);
    apart.empty() ? addResults(prospects, *nest.kernel, record) : record.set_reason(apart);
  }
  return record;
}

}  // namespace

v1::ProgramReport reportOf(const Prospects& prospects, const std::optional<Gain>& gain,
                           const std::optional<FlagTrial>& flags, const Referee& referee) {
  v1::ProgramReport report;
  if (gain) *report.mutable_gain() = recordOf(*gain);
  if (flags) *report.mutable_flags_alone() = recordOf(*flags, gain ? gain->ratio() : 1);
  report.set_original_seconds(gain ? gain->originalSeconds() : prospects.profile.seconds);
  for (const Profile::Nest& nest : prospects.profile.nests) {
    if (nest.seconds < kLeastListedShare * prospects.profile.seconds) break;
    *report.add_nests() = recordOf(nest, prospects);
  }
  for (const std::string& part : referee.leftOut()) report.add_left_out(part);
  report.set_tolerance(referee.tolerance());
  return report;
}

}  // namespace tunectl::client
