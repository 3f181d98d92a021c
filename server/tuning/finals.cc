#include "server/tuning/finals.h"

#include <fmt/core.h>

#include <algorithm>

#include "proto/records.h"
#include "server/tuning/finalists.h"
#include "server/tuning/policy.h"

namespace tunectl::server {
namespace {

constexpr int kMaxFailedConfirmations = 5;
/// A stored best keeps its place in a tie.
constexpr double kDefendersEdge = 0.99;
constexpr double kSecondRoundSampling = 4;

std::string whyNoGain(const v1::Verdict* verdict) {
  constexpr const char* kWhy =
      "timed against the original, the leader did not win beyond the noise";
  if (verdict == nullptr || verdict->high() == 0) return kWhy;
  return fmt::format("{} ({:.2f} to {:.2f}, at 95%{})", kWhy, verdict->low(), verdict->high(),
                     verdict->low() > 1 ? ", but by too little or in too few pairs" : "");
}

/// A reason must be UTF-8, and a compiler's messages need not be.
std::string firstLineOf(const std::string& detail) {
  std::string line = detail.substr(0, detail.find('\n'));
  if (!google::protobuf::internal::IsStructurallyValidUTF8(line)) {
    std::ranges::replace_if(line, [](unsigned char c) { return c > 127; }, '?');
  }
  return line;
}

}  // namespace

Finals::Finals(const v1::Job& job, const TrialLog& trials,
               const std::map<v1::Objective, std::string>& stored, std::string compiler)
    : job_(job),
      trials_(trials),
      compiler_(std::move(compiler)),
      objectives_({job.options().objective()}) {
  for (const v1::Objective objective : kObjectives) {
    if (objective != objectives_[0] && scoreOf(job.baseline(), objective)) {
      objectives_.push_back(objective);
    }
  }
  for (const v1::Objective objective : objectives_) {
    for (const int leader : closestTo(objective, trials, job, 1)) admit(leader);
    const v1::Trial* defender =
        stored.contains(objective) ? trials.find(stored.at(objective)) : nullptr;
    if (defender == nullptr || !defender->has_measurement()) continue;
    admit(defenders_[objective] = defender->number());
  }
  const int most = hasTimeToRace(job) ? kMostFinalists : 1;
  for (const int number : compiler_.empty() ? closestTo(objectives_[0], trials, job, most)
                                            : unlikeFinalists(trials, job, most)) {
    admit(number);
  }
  if (finalists_.size() == 1) finalists_.clear();
}

void Finals::admit(int trial) {
  if (std::ranges::count(finalists_, trial) == 0) finalists_.push_back(trial);
}

/// 0 for none.
int Finals::defenderOf(v1::Objective objective) const {
  return defenders_.contains(objective) ? defenders_.at(objective) : 0;
}

v1::Task::Kind Finals::nextKind() const {
  return finalists_.empty() ? v1::Task::KIND_CONFIRM : v1::Task::KIND_RACE;
}

void Finals::describeNext(v1::Task& task) const {
  for (const int number : finalists_) task.add_others(trials_.at(number).candidate().recipe());
  if (!finalists_.empty()) return task.set_full_sizes(!defenders_.empty() || canRaceInFull(job_));
  task.set_trial(nextToConfirm().value());
  task.set_recipe(trials_.at(task.trial()).candidate().recipe());
  if (const auto sides = sidesOf(trials_, job_)) *task.mutable_sides() = *sides;
  if (isSecondRound_) {
    // A duel that stays undecided takes twice its spare time.
    const double longer =
        std::min(kSecondRoundSampling * task.spare_seconds(), secondsLeft(job_) / 3);
    task.set_spare_seconds(std::max(task.spare_seconds(), longer));
  }
}

void Finals::recordRace(const v1::RunReply& ran) {
  raced_.clear();
  for (int i = 0; i < std::min<int>(ran.finalists_size(), std::ssize(finalists_)); ++i) {
    if (ran.finalists(i).seconds() > 0) raced_[finalists_[i]] = ran.finalists(i);
  }
  finalists_.clear();
}

std::optional<int> Finals::winnerFor(v1::Objective objective) const {
  if (!concession_.empty() || job_.failed_confirmations() >= kMaxFailedConfirmations) {
    return std::nullopt;
  }
  std::multimap<double, int> standings;
  for (const auto& [number, measurement] : raced_) {
    const std::optional<double> score = scoreOf(measurement, objective);
    if (score && trials_.at(number).outcome() == v1::OUTCOME_OK) {
      standings.emplace(*score * (number == defenderOf(objective) ? kDefendersEdge : 1), number);
    }
  }
  if (!standings.empty()) return standings.begin()->second;
  const auto best = trials_.ranking(objective, job_, 1);
  return best.empty() || isOutOfTime_ ? std::nullopt : std::optional(best[0].second);
}

std::optional<int> Finals::nextToConfirm() const {
  for (const v1::Objective objective : objectives_) {
    if (answers_.contains(objective)) continue;
    if (const std::optional<int> winner = winnerFor(objective)) return winner;
  }
  return std::nullopt;
}

/// False where there is no time for one, or nothing to gain by it.
bool Finals::beginSecondRound(int trial, const v1::Verdict& verdict) {
  if (isSecondRound_ || verdict.high() == 0 || !hasTimeForSecondRound(job_)) return false;
  std::set<int> tried = {trial};
  for (const auto& [number, measurement] : raced_) tried.insert(number);
  const std::vector<int> newcomers = compiler_.empty()
                                         ? std::vector<int>()
                                         : unlikeFinalists(trials_, job_, kMostFinalists, tried);
  const bool looksBetter = verdict.low() * verdict.high() > 1 && verdict.low() < 1.01;
  if (newcomers.empty()) return isSecondRound_ = looksBetter;
  admit(trial);
  for (const v1::Objective objective : objectives_) {
    if (const std::optional<int> winner = winnerFor(objective)) admit(*winner);
    if (raced_.contains(defenderOf(objective))) admit(defenderOf(objective));
  }
  for (const int number : newcomers) admit(number);
  return isSecondRound_ = true;
}

Finals::Answer Finals::answerFrom(v1::Objective objective, int trial,
                                  const v1::TaskResult& confirmed) const {
  const v1::RunReply& ran = confirmed.ran();
  const int defender = defenderOf(objective);
  Answer answer = {.beatStored = failed_.contains(defender)};
  v1::Result& result = answer.result;
  result.set_objective(objective);
  result.set_compiler(ran.compiler());
  *result.mutable_baseline() = ran.baseline();
  if (confirmed.has_sides()) *result.mutable_sides() = confirmed.sides();
  const v1::Verdict* verdict = verdictOn(ran.verdicts(), objective);
  if (verdict == nullptr || !verdict->wins()) {
    *result.mutable_best() = ran.baseline();
    result.set_why_original(whyNoGain(verdict) +
                            (mismatch_.empty() ? "" : "; before it, " + mismatch_));
    return answer;
  }
  result.set_trial(trial);
  result.set_recipe(confirmed.recipe().empty() ? trials_.at(trial).candidate().recipe()
                                               : confirmed.recipe());
  *result.mutable_best() = ran.measurement();
  *result.mutable_checks() = ran.checks();
  *result.mutable_verdicts() = ran.verdicts();
  if (ran.has_estimate()) *result.mutable_estimate() = ran.estimate();
  if (confirmed.has_order()) *result.mutable_order() = confirmed.order();
  answer.code = confirmed.code();
  answer.wasStored = defender == trial;
  answer.beatStored |= defender != trial && raced_.contains(defender) && raced_.contains(trial);
  return answer;
}

void Finals::recordConfirmation(int trial, const v1::TaskResult& confirmed,
                                const std::string& worker, const std::string& version) {
  const auto awaits = [&](v1::Objective objective) {
    return !answers_.contains(objective) && winnerFor(objective) == trial;
  };
  const v1::Verdict* own = verdictOn(confirmed.ran().verdicts(), objectives_[0]);
  if (awaits(objectives_[0]) && own != nullptr && !own->wins() && beginSecondRound(trial, *own)) {
    return;
  }
  for (const v1::Objective objective : objectives_) {
    if (!awaits(objective)) continue;
    v1::Result& result = (answers_[objective] = answerFrom(objective, trial, confirmed)).result;
    result.set_worker(worker);
    result.set_version(version);
  }
}

void Finals::recordFailure(int trial, const v1::RunReply& ran) {
  if (failure_.empty()) failure_ = firstLineOf(ran.detail());
  const bool isMismatch = ran.outcome() == v1::OUTCOME_INACCURATE &&
                          job_.key().floating_point() == v1::FLOATING_POINT_STRICT;
  if (isMismatch && mismatch_.empty()) mismatch_ = firstLineOf(ran.detail());
  // These come from the command, and are likely for the next form too, which would take a build.
  const bool isOfTheCommand = isMismatch || ran.outcome() == v1::OUTCOME_FELL_BACK;
  if (isOfTheCommand || ran.outcome() == v1::OUTCOME_WRONG_RESULT) failed_.insert(trial);
  isOutOfTime_ |= isOfTheCommand && !hasTimeToConfirmAnother(job_);
}

void Finals::concede(const std::string& reason) {
  concession_ = reason;
  answers_.clear();
}

std::string Finals::whyNoWinner() const {
  if (!concession_.empty()) return concession_;
  if (job_.trials() == 0) return "there was no candidate to try";
  if (!mismatch_.empty()) return "as your compiler builds both, " + mismatch_;
  if (!failure_.empty()) return "the best candidates each failed on confirming: " + failure_;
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
    all.push_back({.beatStored = !concession_.empty() || failed_.contains(defenderOf(objective))});
    v1::Result& result = all.back().result;
    result.set_objective(objective);
    result.set_compiler(compiler_);
    *result.mutable_baseline() = *result.mutable_best() = job_.baseline();
    result.set_why_original(whyNoWinner());
  }
  return all;
}

}  // namespace tunectl::server
