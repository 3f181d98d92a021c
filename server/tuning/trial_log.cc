#include "server/tuning/trial_log.h"

#include <cmath>

#include "proto/records.h"

namespace tunectl::server {
namespace {

constexpr int kWrongResultsKept = 5;
constexpr int kLongestFront = 20;
/// A new search rebuilds so many of the best, to go on from them. It only avoids the others.
constexpr size_t kRebuilt = 30;

std::optional<double> scoreOf(const v1::Trial& trial, v1::Objective objective) {
  return tunectl::scoreOf(trial.measurement(), objective, driftOf(trial));
}

/// What a job's record needs of a trial. That record is written again with every other trial.
v1::Trial briefOf(v1::Trial trial) {
  trial.mutable_candidate()->clear_choices();
  return trial;
}

}  // namespace

TrialLog::TrialLog(const std::vector<v1::Trial>& stored) {
  for (const v1::Trial& trial : stored) {
    add(trial.candidate());
    trials_.back().set_workers_lost(trial.workers_lost());
    if (trial.outcome() == v1::OUTCOME_UNSPECIFIED) continue;
    waiting_.pop_back();
    finish(trial);
  }
}

const v1::Trial& TrialLog::add(const v1::Candidate& candidate) {
  v1::Trial& trial = trials_.emplace_back();
  trial.set_number(size());
  *trial.mutable_candidate() = candidate;
  recipes_[candidate.recipe()] = trial.number();
  waiting_.push_back(trial.number());
  return trial;
}

const v1::Trial& TrialLog::takeWaiting() {
  const int number = waiting_.front();
  waiting_.pop_front();
  return at(number);
}

int TrialLog::noteLoss(int number) {
  v1::Trial& trial = trials_.at(number - 1);
  trial.set_workers_lost(trial.workers_lost() + 1);
  return trial.workers_lost();
}

void TrialLog::finish(const v1::Trial& trial) {
  v1::Trial& kept = trials_.at(trial.number() - 1);
  if (kept.outcome() == v1::OUTCOME_UNSPECIFIED) finished_.push_back(trial.number());
  for (const v1::Objective objective : kObjectives) {
    if (const auto old = scoreOf(kept, objective))
      successes_[objective].erase({*old, kept.number()});
    if (const auto score = scoreOf(trial, objective)) {
      successes_[objective].emplace(*score, trial.number());
    }
  }
  kept = trial;
  kept.clear_rival();
  if (trial.outcome() != v1::OUTCOME_OK) failures_[trial.outcome()].push_back(trial.number());
}

const v1::Trial* TrialLog::find(const std::string& recipe) const {
  return knows(recipe) ? &at(recipes_.at(recipe)) : nullptr;
}

std::vector<std::string> TrialLog::waitingRecipes(int most) const {
  std::vector<std::string> recipes;
  for (int i = 0; i < std::min<int>(most, std::ssize(waiting_)); ++i) {
    recipes.push_back(at(waiting_[i]).candidate().recipe());
  }
  return recipes;
}

std::optional<double> TrialLog::secondsOf(const std::string& recipe) const {
  const v1::Trial* known = find(recipe);
  return known == nullptr ? std::nullopt : scoreOf(*known, v1::OBJECTIVE_TIME);
}

std::optional<double> TrialLog::leastSeconds() const {
  const auto timed = successes_.find(v1::OBJECTIVE_TIME);
  if (timed == successes_.end() || timed->second.empty()) return std::nullopt;
  return timed->second.begin()->first;
}

std::vector<std::pair<double, int>> TrialLog::ranking(v1::Objective objective, const v1::Job& job,
                                                      size_t most) const {
  std::vector<std::pair<double, int>> best;
  if (!successes_.contains(objective)) return best;
  for (const auto& entry : successes_.at(objective)) {
    if (best.size() == most) break;
    if (objective == v1::OBJECTIVE_TIME ||
        at(entry.second).measurement().seconds() < job.baseline().seconds()) {
      best.push_back(entry);
    }
  }
  return best;
}

void TrialLog::summarise(v1::Job& job) const {
  job.set_trials(static_cast<int>(finished_.size()));
  job.clear_leader();
  for (const auto& [score, number] : ranking(job.options().objective(), job, 1)) {
    *job.mutable_leader() = briefOf(at(number));
  }
  job.clear_wrong_results();
  for (const auto& [outcome, numbers] : failures_) {
    (*job.mutable_failures())[nameOf(outcome)] = static_cast<int>(numbers.size());
    if (outcome != v1::OUTCOME_WRONG_RESULT) continue;
    for (const int number : numbers) {
      if (job.wrong_results_size() < kWrongResultsKept) *job.add_wrong_results() = at(number);
    }
  }
  job.clear_front();
  if (!successes_.contains(v1::OBJECTIVE_ENERGY)) return;
  double leastJoules = INFINITY;
  for (const auto& [seconds, number] : successes_.at(v1::OBJECTIVE_TIME)) {
    const double joules = scoreOf(at(number), v1::OBJECTIVE_ENERGY).value_or(INFINITY);
    if (joules >= leastJoules) continue;
    leastJoules = joules;
    if (job.front_size() == kLongestFront) job.mutable_front()->RemoveLast();
    *job.add_front() = briefOf(at(number));
  }
}

v1::ProposeRequest TrialLog::takeObservations(v1::Objective objective, bool all) {
  std::set<int> rebuilt;
  for (const auto& [score, number] : successes_[objective]) {
    if (all && rebuilt.size() < kRebuilt) rebuilt.insert(number);
  }
  v1::ProposeRequest request;
  for (observed_ = all ? 0 : observed_; observed_ < finished_.size(); ++observed_) {
    const v1::Trial& trial = at(finished_[observed_]);
    v1::Observation& observation = *request.add_observations();
    *observation.mutable_candidate() = trial.candidate();
    if (all && !rebuilt.contains(trial.number())) observation.mutable_candidate()->clear_choices();
    observation.set_outcome(trial.outcome());
    observation.set_score(scoreOf(trial, objective).value_or(0));
    // Only time is taken nest by nest, so other scores are shared out by it.
    for (const double seconds : trial.measurement().nest_seconds()) {
      observation.add_nest_scores(observation.score() * seconds / trial.measurement().seconds());
    }
  }
  return request;
}

}  // namespace tunectl::server
