#include "proto/records.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <string_view>

namespace tunectl {
namespace {

std::string lowerCaseAfter(std::string_view prefix, const std::string& constant) {
  if (constant.empty()) return "unknown";  // A value from a later release.
  std::string name = constant.substr(prefix.size());
  for (char& c : name) c = static_cast<char>(std::tolower(c));
  return name;
}

}  // namespace

std::string nameOf(v1::Outcome outcome) {
  return lowerCaseAfter("OUTCOME_", v1::Outcome_Name(outcome));
}

std::string nameOf(v1::JobState state) {
  return lowerCaseAfter("JOB_STATE_", v1::JobState_Name(state));
}

std::string nameOf(v1::Phase phase) { return lowerCaseAfter("PHASE_", v1::Phase_Name(phase)); }

std::string nameOf(v1::SearchEnd end) {
  return lowerCaseAfter("SEARCH_END_", v1::SearchEnd_Name(end));
}

std::string nameOf(v1::FloatingPoint mode) {
  return lowerCaseAfter("FLOATING_POINT_", v1::FloatingPoint_Name(mode));
}

std::string nameOf(v1::Role role) { return lowerCaseAfter("ROLE_", v1::Role_Name(role)); }

std::string nameOf(v1::Target target) { return lowerCaseAfter("TARGET_", v1::Target_Name(target)); }

bool hasEnded(const v1::Job& job) {
  return job.state() != v1::JOB_STATE_QUEUED && job.state() != v1::JOB_STATE_RUNNING;
}

double fullSecondsOf(const v1::Measurement& measurement) {
  return measurement.seconds() /
         (measurement.has_reduced() ? measurement.reduced().work_share() : 1);
}

bool isLong(const v1::Job& job) {
  return job.baseline().has_reduced() || job.baseline().seconds() > kLongCallSeconds;
}

double speedupOf(const v1::Result& result) {
  return isTuned(result) ? result.baseline().seconds() / result.best().seconds() : 1;
}

const v1::Verdict* verdictOn(const google::protobuf::RepeatedPtrField<v1::Verdict>& verdicts,
                             v1::Objective objective) {
  const auto found = std::ranges::find(verdicts, objective, &v1::Verdict::objective);
  return found == verdicts.end() ? nullptr : &*found;
}

std::vector<const v1::Result*> resultsOf(const v1::Job& job) {
  std::vector<const v1::Result*> results;
  if (job.has_result()) results.push_back(&job.result());
  for (const v1::Result& other : job.other_results()) results.push_back(&other);
  return results;
}

std::optional<v1::Job> answerFor(v1::Job job, v1::Objective objective) {
  if (job.has_result() && job.result().objective() == objective) return job;
  for (v1::Result& other : *job.mutable_other_results()) {
    if (other.objective() != objective) continue;
    other.Swap(job.mutable_result());
    job.mutable_options()->set_objective(objective);
    job.set_best_job_id(job.result().best_job_id());
    return job;
  }
  return std::nullopt;
}

v1::KernelKey keyOf(const v1::KernelSpec& spec, const std::string& meaning) {
  v1::KernelKey key;
  key.set_meaning(meaning);
  key.set_function(spec.function());
  *key.mutable_sizes() = spec.sizes();
  *key.mutable_settings() = spec.settings();
  key.set_threads(spec.threads());
  key.set_floating_point(spec.floating_point());
  key.set_cold(spec.cold());
  key.set_target(spec.target());
  key.set_keeps_to_xfor(spec.keeps_to_xfor());
  return key;
}

std::string variantOf(const v1::KernelKey& key) {
  std::set<std::string> sizes;
  for (const v1::Size& size : key.sizes()) {
    sizes.insert(fmt::format("{}={}", size.name(), size.value()));
  }
  std::set<std::string> settings;
  for (const v1::Setting& setting : key.settings()) {
    settings.insert(fmt::format("{}={}", setting.name(), setting.value()));
  }
  return fmt::format("{} size({}) set({}) threads({}) fp({}){}{}{}", key.function(),
                     fmt::join(sizes, ", "), fmt::join(settings, ", "), key.threads(),
                     nameOf(key.floating_point()), key.cold() ? " cold" : "",
                     key.keeps_to_xfor() ? " xfor" : "",
                     key.target() == v1::TARGET_CUDA ? " cuda" : "");
}

}  // namespace tunectl
