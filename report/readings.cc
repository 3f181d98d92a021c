#include "report/readings.h"

#include <fmt/format.h>

#include <cmath>

#include "proto/records.h"
#include "report/text.h"

namespace tunectl {
namespace {

std::string describeEnergy(const v1::Measurement& measurement) {
  const double joules = valueOf(measurement, kJoules).value();
  return fmt::format("{} at {}", formatQuantity(joules, "J"),
                     formatQuantity(joules / measurement.seconds(), "W"));
}

std::string describeEstimate(const v1::LoopEstimate& loop) {
  const std::string bound = loop.bound_by() == "port"      ? "port " + loop.port()
                            : loop.bound_by() == "latency" ? "the latency of a chain of results"
                                                           : "the rate of dispatch";
  return fmt::format(
      "the loop that takes {:.0f}% of the time needs {:.1f} cycles per iteration of {}, bound by "
      "{} "
      "(LLVM's model of {} with no cache misses; not measured)",
      100 * loop.time_share(), loop.cycles_per_iteration(),
      countOf(loop.instructions(), "instruction"), bound, loop.cpu());
}

void addLabelled(Rows& rows, const std::string& label, const std::vector<std::string>& lines) {
  for (const std::string& line : lines) rows.push_back({&line == lines.data() ? label : "", line});
}

}  // namespace

std::string formatScore(double score, v1::Objective objective) {
  switch (objective) {
    case v1::OBJECTIVE_ENERGY: return formatQuantity(score, "J");
    case v1::OBJECTIVE_EDP: return formatQuantity(score, "J s");
    case v1::OBJECTIVE_STALLS: return formatQuantity(score, "") + " stall cycles";
    default: return formatSeconds(score);
  }
}

void addReadings(Rows& rows, const v1::Job& job) {
  const v1::Result& result = job.result();
  const v1::Measurement& before = result.baseline();
  const v1::Measurement& after = result.best();
  if (valueOf(before, kJoules) && valueOf(after, kJoules)) {
    const std::optional<double> idle = valueOf(job.baseline(), kIdleWatts);
    addLabelled(
        rows, "  energy",
        {fmt::format("{} -> {}", describeEnergy(before), describeEnergy(after)),
         after.metrics().at(kJoules).source() +
             (idle ? "; idle power, " + formatQuantity(*idle, "W") + ", is included" : "")});
  }
  std::vector<std::string> counts;
  for (const char* metric : kCounters) {
    if (!valueOf(before, metric) || !valueOf(after, metric)) continue;
    counts.push_back(fmt::format("{} -> {} {} ({})", formatQuantity(*valueOf(before, metric), ""),
                                 formatQuantity(*valueOf(after, metric), ""), spaced(metric),
                                 after.metrics().at(metric).source()));
  }
  addLabelled(rows, "  counters", counts);
  if (result.has_estimate()) rows.push_back({"  estimate", describeEstimate(result.estimate())});

  std::vector<std::string> missing;
  if (obstacleTo(v1::OBJECTIVE_ENERGY, job.unavailable())) missing.emplace_back("energy");
  if (obstacleTo(v1::OBJECTIVE_STALLS, job.unavailable())) missing.emplace_back("stalls");
  if (missing.empty()) return;
  rows.push_back({"  missing", fmt::format("{} could not be measured; `tunectl doctor` says why",
                                           fmt::join(missing, " and "))});
}

void addTradeOffs(Rows& rows, const v1::Job& job) {
  for (const v1::Result& other : job.other_results()) {
    const std::string label = "  for " + nameOf(other.objective());
    if (!isTuned(other) || other.trial() == job.result().trial()) {
      rows.push_back({label, isTuned(other) ? "the same recipe" : "the original"});
      continue;
    }
    const auto shown = [&](const v1::Measurement& one) {
      return formatScore(scoreOf(one, other.objective()).value_or(NAN), other.objective());
    };
    rows.push_back({label, fmt::format("{} -> {}, by trial {}", shown(other.baseline()),
                                       shown(other.best()), other.trial())});
  }
  std::vector<std::string> front;
  for (const v1::Trial& trial : job.front()) {
    const auto shown = [&](v1::Objective objective) {
      return formatScore(scoreOf(trial.measurement(), objective, driftOf(trial)).value(),
                         objective);
    };
    front.push_back(fmt::format("{} and {} in the search, by trial {}", shown(v1::OBJECTIVE_TIME),
                                shown(v1::OBJECTIVE_ENERGY), trial.number()));
  }
  addLabelled(rows, "  front", front);
}

}  // namespace tunectl
