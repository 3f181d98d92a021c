#include "server/finals.h"

#include <fmt/core.h>

#include <algorithm>

#include "proto/records.h"
#include "server/policy.h"

namespace tunectl::server {
namespace {

constexpr int kMaxFailedConfirmations = 5;
/// How far behind the leader a finalist may be. Another compiler reorders them more than noise
/// does.
constexpr double kClose = 1.15;
constexpr double kCloseForAnotherCompiler = 1.5;
/// A stored best keeps its place in a tie.
constexpr double kDefendersEdge = 0.99;

}  // namespace

Finals::Finals(const v1::Job& job, const TrialLog& trials,
               const std::map<v1::Objective, std::string>& stored)
    : job_(job), trials_(trials), objectives_({job.options().objective()}) {
  for (const v1::Objective objective : kObjectives) {
    if (objective != objectives_[0] && scoreOf(job.baseline(), objective)) {
      objectives_.push_back(objective);
    }
  }
  const auto admit = [&](int number) {
    if (std::ranges::count(finalists_, number) == 0) finalists_.push_back(number);
  };
  const double close = job.options().compiler().words().empty() ? kClose : kCloseForAnotherCompiler;
  for (const v1::Objective objective : objectives_) {
    const auto best =
        trials.ranking(objective, job, objective == objectives_[0] ? kMostFinalists : 1);
    for (const auto& [score, number] : best) {
      if (score <= close * best[0].first) admit(number);
    }
    const v1::Trial* defender =
        stored.contains(objective) ? trials.find(stored.at(objective)) : nullptr;
    if (defender == nullptr || !defender->has_measurement()) continue;
    admit(defenders_[objective] = defender->number());
  }
  if (finalists_.size() == 1) finalists_.clear();
}

v1::Task::Kind Finals::nextKind() const {
  return finalists_.empty() ? v1::Task::KIND_CONFIRM : v1::Task::KIND_RACE;
}

void Finals::describeNext(v1::Task& task) const {
  for (const int number : finalists_) task.add_others(trials_.at(number).candidate().recipe());
  if (finalists_.empty()) {
    task.set_trial(nextToConfirm().value());
    task.set_recipe(trials_.at(task.trial()).candidate().recipe());
  } else {
    task.set_full_sizes(!defenders_.empty() || canRaceInFull(job_));
  }
}

void Finals::recordRace(const v1::RunReply& ran) {
  for (int i = 0; i < std::min<int>(ran.finalists_size(), std::ssize(finalists_)); ++i) {
    if (ran.finalists(i).seconds() > 0) raced_[finalists_[i]] = ran.finalists(i);
  }
  finalists_.clear();
}

std::optional<int> Finals::winnerFor(v1::Objective objective) const {
  if (job_.failed_confirmations() >= kMaxFailedConfirmations) return std::nullopt;
  std::multimap<double, int> standings;
  for (const auto& [number, measurement] : raced_) {
    const std::optional<double> score = scoreOf(measurement, objective);
    const bool defends = defenders_.contains(objective) && defenders_.at(objective) == number;
    if (score && trials_.at(number).outcome() == v1::OUTCOME_OK) {
      standings.emplace(*score * (defends ? kDefendersEdge : 1), number);
    }
  }
  if (!standings.empty()) return standings.begin()->second;
  const auto best = trials_.ranking(objective, job_, 1);
  return best.empty() ? std::nullopt : std::optional(best[0].second);
}

std::optional<int> Finals::nextToConfirm() const {
  for (const v1::Objective objective : objectives_) {
    if (answers_.contains(objective)) continue;
    if (const std::optional<int> winner = winnerFor(objective)) return winner;
  }
  return std::nullopt;
}

void Finals::recordConfirmation(int trial, const v1::TaskResult& confirmed,
                                const std::string& worker, const std::string& version) {
  const v1::RunReply& ran = confirmed.ran();
  for (const v1::Objective objective : objectives_) {
    if (answers_.contains(objective) || winnerFor(objective) != trial) continue;
    Answer& answer = answers_[objective];
    v1::Result& result = answer.result;
    result.set_objective(objective);
    result.set_worker(worker);
    result.set_version(version);
    result.set_compiler(ran.compiler());
    *result.mutable_baseline() = ran.baseline();
    const v1::Verdict* verdict = verdictOn(ran.verdicts(), objective);
    if (verdict == nullptr || !verdict->wins()) {
      *result.mutable_best() = ran.baseline();
      result.set_why_original(
          "timed against the original, the leader did not win beyond the noise");
      continue;
    }
    result.set_trial(trial);
    result.set_recipe(trials_.at(trial).candidate().recipe());
    *result.mutable_best() = ran.measurement();
    *result.mutable_checks() = ran.checks();
    *result.mutable_verdicts() = ran.verdicts();
    if (ran.has_estimate()) *result.mutable_estimate() = ran.estimate();
    if (confirmed.has_order()) *result.mutable_order() = confirmed.order();
    answer.code = confirmed.code();
    const int defender = defenders_.contains(objective) ? defenders_.at(objective) : 0;
    answer.wasStored = defender == trial;
    answer.beatStored = defender != trial && raced_.contains(defender) && raced_.contains(trial);
  }
}

std::string Finals::whyNoWinner() const {
  if (job_.trials() == 0) return "there was no candidate to try";
  if (job_.failed_confirmations() >= kMaxFailedConfirmations) {
    return fmt::format("the {} best candidates each failed on confirming", kMaxFailedConfirmations);
  }
  return trials_.ranking(v1::OBJECTIVE_TIME, job_, 1).empty()
             ? "every candidate failed"
             : "no candidate that has this metric was as fast as the original";
}

std::vector<Finals::Answer> Finals::answers() const {
  std::vector<Answer> all;
  for (const v1::Objective objective : objectives_) {
    if (answers_.contains(objective)) {
      all.push_back(answers_.at(objective));
      continue;
    }
    v1::Result& result = all.emplace_back().result;
    result.set_objective(objective);
    *result.mutable_baseline() = *result.mutable_best() = job_.baseline();
    result.set_why_original(whyNoWinner());
  }
  return all;
}

}  // namespace tunectl::server
