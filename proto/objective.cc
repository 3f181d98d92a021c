#include "proto/objective.h"

#include <fmt/core.h>

#include "base/error.h"

namespace tunectl {

std::string nameOf(v1::Objective objective) {
  switch (objective) {
    case v1::OBJECTIVE_TIME: return "time";
    case v1::OBJECTIVE_ENERGY: return "energy";
    case v1::OBJECTIVE_EDP: return "edp";
    case v1::OBJECTIVE_STALLS: return "stalls";
    default: return "unknown";
  }
}

std::string metricOf(v1::Objective objective) {
  if (objective == v1::OBJECTIVE_TIME) return "";
  return objective == v1::OBJECTIVE_STALLS ? kStallCycles : kJoules;
}

std::optional<double> valueOf(const v1::Measurement& measurement, const std::string& metric) {
  const auto found = measurement.metrics().find(metric);
  if (found == measurement.metrics().end()) return std::nullopt;
  return found->second.value();
}

std::optional<double> scoreOf(const v1::Measurement& measurement, v1::Objective objective,
                              double drift) {
  const double seconds = drift * measurement.seconds();
  if (objective == v1::OBJECTIVE_TIME) return seconds > 0 ? std::optional(seconds) : std::nullopt;
  const std::optional<double> value = valueOf(measurement, metricOf(objective));
  if (!value) return std::nullopt;
  return drift * *value * (objective == v1::OBJECTIVE_EDP ? seconds : 1);
}

std::vector<double> scoresOf(const v1::Measurement& measurement, v1::Objective objective) {
  const auto& seconds = measurement.samples();
  if (objective == v1::OBJECTIVE_TIME) return {seconds.begin(), seconds.end()};
  const auto found = measurement.metrics().find(metricOf(objective));
  if (found == measurement.metrics().end()) return {};
  std::vector<double> scores(found->second.samples().begin(), found->second.samples().end());
  for (int i = 0; objective == v1::OBJECTIVE_EDP && i < std::ssize(scores); ++i) {
    scores[i] *= seconds.at(i);
  }
  return scores;
}

const v1::Checkup::Finding* obstacleTo(v1::Objective objective, const Findings& metrics) {
  for (const v1::Checkup::Finding& finding : metrics) {
    if (!finding.good() && finding.subject() == metricOf(objective)) return &finding;
  }
  return nullptr;
}

void requireMeasurable(v1::Objective objective, const Findings& metrics, const std::string& where) {
  if (const v1::Checkup::Finding* obstacle = obstacleTo(objective, metrics)) {
    throw InputError(fmt::format("--objective {}: {} cannot be measured on {}: {}",
                                 nameOf(objective), obstacle->subject(), where, obstacle->detail()),
                     obstacle->remedy() + "; or tune for time, which is the default");
  }
}

namespace {

const v1::Checkup::Finding* obstacleToGpu(v1::Objective objective, const Findings& gpu) {
  for (const v1::Checkup::Finding& finding : gpu) {
    if (!finding.good() && (finding.subject() != kGpuJoules || metricOf(objective) == kJoules))
      return &finding;
  }
  return nullptr;
}

}  // namespace

bool hasGpuFor(v1::Objective objective, const Findings& gpu) {
  return !gpu.empty() && obstacleToGpu(objective, gpu) == nullptr;
}

void requireGpu(v1::Objective objective, const Findings& gpu, const std::string& where) {
  if (const v1::Checkup::Finding* obstacle = obstacleToGpu(objective, gpu)) {
    throw InputError(fmt::format("--target cuda: on {}, {}", where, obstacle->detail()),
                     obstacle->remedy() + "; or leave --target out");
  }
}

}  // namespace tunectl
