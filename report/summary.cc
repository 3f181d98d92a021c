#include "report/summary.h"

#include <fmt/format.h>

#include <map>

#include "base/error.h"
#include "proto/build_command.h"
#include "proto/records.h"
#include "report/readings.h"
#include "report/roofline.h"
#include "report/text.h"

namespace tunectl {
namespace {

std::string describeGain(const v1::Result& result) {
  const v1::Objective objective = result.objective();
  const double gain = scoreOf(result.baseline(), objective).value_or(0) /
                      scoreOf(result.best(), objective).value_or(1);
  const v1::Verdict* verdict = verdictOn(result.verdicts(), objective);
  const std::string interval =
      verdict == nullptr || verdict->high() == 0
          ? ""
          : fmt::format(" ({:.2f} to {:.2f}, at 95%)", verdict->low(), verdict->high());
  if (objective == v1::OBJECTIVE_TIME) return fmt::format("{:.2f} times as fast{}", gain, interval);
  return fmt::format("{:.2f} times better in {}{}, and {:.2f} times as fast", gain,
                     nameOf(objective), interval, speedupOf(result));
}

std::string headline(const v1::Job& job) {
  if (!job.forgotten_by().empty()) return "its result was withdrawn by " + job.forgotten_by();
  std::string state =
      nameOf(job.state()) + (job.waiting_for().empty() ? "" : ", waiting for " + job.waiting_for());
  if (!job.has_result()) return state;
  const std::string gain =
      isTuned(job.result()) ? describeGain(job.result()) : "the original is the answer";
  return job.state() == v1::JOB_STATE_DONE ? gain : state + "; before it was resumed, " + gain;
}

std::string describeEnd(v1::SearchEnd end) {
  switch (end) {
    case v1::SEARCH_END_BUDGET: return ", until the budget ran out";
    case v1::SEARCH_END_TRIALS: return ", as many as were asked for";
    case v1::SEARCH_END_SPACE: return ", until no candidate was left";
    case v1::SEARCH_END_INTERRUPTED: return ", until it was interrupted";
    case v1::SEARCH_END_ERROR: return ", until the search failed";
    default: return "";
  }
}

std::string describeTime(const v1::Measurement& measurement) {
  return formatSeconds(measurement.seconds()) +
         (measurement.has_reduced() ? " at " + formatSizes(measurement.reduced().sizes()) : "");
}

void addTimes(Rows& rows, const v1::Job& job) {
  const v1::Result& result = job.result();
  if (job.has_result() && isTuned(result)) {
    rows.push_back({"  before", formatSeconds(result.baseline().seconds())});
    rows.push_back({"  after", formatSeconds(result.best().seconds())});
    addReadings(rows, job);
    rows.push_back({"  recipe", result.recipe()});
    for (int i = 0; i < result.checks_size(); ++i) {
      rows.push_back({i == 0 ? "  checks" : "", result.checks(i)});
    }
    return;
  }
  if (job.has_baseline()) {
    const v1::Measurement& baseline = job.has_result() ? result.baseline() : job.baseline();
    rows.push_back({"  original", describeTime(baseline)});
  }
  if (job.has_leader()) {
    rows.push_back(
        {"  leader", describeTime(job.leader().measurement()) + " in the search, not confirmed"});
    rows.push_back({"  recipe", job.leader().candidate().recipe()});
  }
  if (job.has_result()) rows.push_back({"  reason", result.why_original()});
}

void addSearch(Rows& rows, const v1::Job& job) {
  rows.push_back(
      {"  search", fmt::format("{} in {}{}", countOf(job.trials(), "trial"),
                               formatDuration(job.used_seconds()), describeEnd(job.search_end()))});
  std::vector<std::string> failures;
  for (const auto& [name, count] :
       std::map<std::string, int>(job.failures().begin(), job.failures().end())) {
    failures.push_back(fmt::format("{} {}", count, spaced(name)));
  }
  if (!failures.empty())
    rows.push_back({"", fmt::format("of those: {}", fmt::join(failures, ", "))});
  for (const std::string& remark : {describeReduction(job), overrunOf(job)}) {
    if (!remark.empty()) rows.push_back({"", remark});
  }
  if (!job.wrong_results().empty()) {
    rows.push_back({"  BUG", "tunectl generated code that gave WRONG RESULTS; it was discarded"});
  }
  if (job.has_result() && job.best_job_id() != job.id()) {
    rows.push_back({"  stored", fmt::format("job {}'s result stays the best", job.best_job_id())});
  }
}

}  // namespace

std::string summaryOf(const v1::Job& job) {
  Rows rows;
  if (job.has_machine()) {
    rows.push_back({"  machine", fmt::format("{} ({})", job.machine().machine_class(),
                                             job.machine().cpu_model())});
  }
  rows.push_back({"  sizes", describeKey(job.key(), true)});
  if (job.has_result() ? job.result().captured() : job.captured() && job.why_seeded().empty()) {
    rows.push_back({"  data", "a call that was captured from the program"});
  } else if (!job.why_seeded().empty()) {
    rows.push_back({"  data", "seeded, since " + job.why_seeded()});
  }
  if (!job.result().compiler().empty()) rows.push_back({"  compiler", job.result().compiler()});
  if (const std::string missed = missedCompilerOf(job); !missed.empty()) {
    rows.push_back({"  compiler", fmt::format("the worker's own Clang, NOT '{}'", missed)});
  }
  if (!job.imported_by().empty()) rows.push_back({"  imported", "by " + job.imported_by()});
  if (!job.note().empty()) rows.push_back({"  note", job.note()});
  addTimes(rows, job);
  if (const std::string sides = sidesOf(job); !sides.empty()) rows.push_back({"  gpu", sides});
  if (const std::optional<Roofline> roofline = rooflineOf(job)) addVerdicts(rows, *roofline);
  addTradeOffs(rows, job);
  if (job.has_baseline()) addSearch(rows, job);
  return fmt::format("Job {}, {} in {}: {}\n{}", job.id(), job.key().function(), job.file(),
                     headline(job), formatTable(rows));
}

std::string sidesOf(const v1::Job& job) {
  if (job.key().target() != v1::TARGET_CUDA || !job.has_result()) return "";
  const v1::Sides& sides = job.result().sides();
  if (!job.result().has_sides())
    return fmt::format("{}: no form ran to its end on it", job.machine().gpu().name());
  const std::string estimate =
      !sides.is_weighed() ? ""
      : sides.gpu_wins_from().empty()
          ? "; by an estimate, it wins at no size"
          : "; by an estimate, it wins from " + formatSizes(sides.gpu_wins_from());
  return fmt::format("{}: {} with transfers, against the processor's {}{}",
                     job.machine().gpu().name(), formatSeconds(sides.gpu_seconds()),
                     formatSeconds(sides.cpu_seconds()), estimate);
}

std::string missedCompilerOf(const v1::Job& job) {
  return job.has_result() && job.result().compiler().empty() ? toString(job.options().compiler())
                                                             : "";
}

std::string whyNoResult(const v1::Job& job) {
  return fmt::format("job {} has no result: it {}", job.id(),
                     job.forgotten_by().empty() ? "is " + nameOf(job.state())
                                                : "was withdrawn by " + job.forgotten_by());
}

std::string describeKey(const v1::KernelKey& key, bool withOrigins) {
  std::string text = formatSizes(key.sizes(), withOrigins);
  for (const v1::Setting& setting : key.settings()) {
    text += fmt::format(", --set {}={}", setting.name(), setting.value());
  }
  if (key.threads() != 1) text += fmt::format(", --threads {}", key.threads());
  if (key.floating_point() != v1::FLOATING_POINT_STRICT) {
    text += ", --fp " + nameOf(key.floating_point());
  }
  if (key.target() != v1::TARGET_CPU) text += ", --target " + nameOf(key.target());
  if (key.keeps_to_xfor()) text += ", --space xfor";
  return key.cold() ? text + ", --cold" : text;
}

std::vector<std::string> warningsOf(const v1::Job& job) {
  std::vector<std::string> warnings;
  for (const v1::Trial& trial : job.wrong_results()) {
    warnings.push_back(render(
        {.cause = fmt::format("WRONG RESULT from trial {} of job {}, which is a bug in tunectl: {}",
                              trial.number(), job.id(), trial.detail()),
         .remedy = fmt::format("that candidate is discarded; please report it, with the kernel "
                               "and this recipe: {}",
                               trial.candidate().recipe())},
        "warning"));
  }
  for (const std::string& warning : job.warnings()) {
    warnings.push_back(render({.cause = warning}, "warning"));
  }
  return warnings;
}

std::string describeReduction(const v1::Job& job) {
  if (!job.baseline().has_reduced()) return "";
  return fmt::format(
      "candidates are tried at {}, an estimated {:.2g}% of the work, and the leader "
      "is confirmed at the full sizes",
      formatSizes(job.baseline().reduced().sizes()), 100 * job.baseline().reduced().work_share());
}

std::string overrunOf(const v1::Job& job) {
  const double budget = job.options().budget_seconds();
  const double over = job.used_seconds() + job.options().client_seconds() - budget;
  if (!job.has_result() || over <= 0.05 * budget) return "";
  const double originalRuns = 6 * job.result().baseline().seconds();
  const char* cause = isLong(job) || originalRuns > 0.3 * budget
                          ? ", since the original alone needs longer"
                          : ", which is too short for this kernel";
  return fmt::format("{} over the budget{}: preparing took {}, and confirming {}",
                     formatSeconds(over), cause, formatSeconds(job.baseline_seconds()),
                     formatSeconds(job.confirm_seconds()));
}

double leaderSpeedup(const v1::Job& job) {
  return job.baseline().seconds() / job.leader().measurement().seconds();
}

}  // namespace tunectl
