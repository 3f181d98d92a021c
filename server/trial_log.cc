#include "server/trial_log.h"

#include "proto/records.h"

namespace tunectl::server {

TrialLog::TrialLog(const std::vector<v1::Trial>& stored) {
  for (const v1::Trial& trial : stored) {
    add(trial.candidate());
    if (trial.outcome() == v1::OUTCOME_UNSPECIFIED) continue;
    waiting_.pop_back();
    finish(trial);
  }
}

const v1::Trial& TrialLog::add(const v1::Candidate& candidate) {
  v1::Trial& trial = trials_.emplace_back();
  trial.set_number(size());
  *trial.mutable_candidate() = candidate;
  recipes_.insert(candidate.recipe());
  waiting_.push_back(trial.number());
  return trial;
}

const v1::Trial& TrialLog::takeWaiting() {
  const int number = waiting_.front();
  waiting_.pop_front();
  return at(number);
}

void TrialLog::finish(const v1::Trial& trial) {
  v1::Trial& kept = trials_.at(trial.number() - 1);
  if (kept.outcome() == v1::OUTCOME_UNSPECIFIED) finished_.push_back(trial.number());
  successesByTime_.erase({kept.measurement().seconds(), kept.number()});
  kept = trial;
  if (trial.outcome() == v1::OUTCOME_OK) {
    successesByTime_.emplace(trial.measurement().seconds(), trial.number());
  } else {
    failures_[trial.outcome()].push_back(trial.number());
  }
}

void TrialLog::summarise(v1::Job& job) const {
  constexpr int kWrongResultsKept = 5;
  job.set_trials(static_cast<int>(finished_.size()));
  job.clear_leader();
  if (!successesByTime_.empty()) *job.mutable_leader() = at(successesByTime_.begin()->second);
  job.clear_wrong_results();
  for (const auto& [outcome, numbers] : failures_) {
    (*job.mutable_failures())[nameOf(outcome)] = static_cast<int>(numbers.size());
    if (outcome != v1::OUTCOME_WRONG_RESULT) continue;
    for (const int number : numbers) {
      if (job.wrong_results_size() < kWrongResultsKept) *job.add_wrong_results() = at(number);
    }
  }
}

std::vector<v1::Observation> TrialLog::takeObservations(bool all) {
  std::vector<v1::Observation> observations;
  for (observed_ = all ? 0 : observed_; observed_ < finished_.size(); ++observed_) {
    const v1::Trial& trial = at(finished_[observed_]);
    v1::Observation& observation = observations.emplace_back();
    observation.set_recipe(trial.candidate().recipe());
    if (trial.has_measurement()) *observation.mutable_measurement() = trial.measurement();
  }
  return observations;
}

}  // namespace tunectl::server
