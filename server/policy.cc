#include "server/policy.h"

#include <algorithm>

#include "proto/records.h"

namespace tunectl::server {
namespace {

/// However long preparing and confirming take, the search gets this much of the budget.
constexpr double kLeastSearchShare = 0.4;

/// Confirming builds the leader twice, and then calls it and the original in turn.
double secondsToConfirm(const v1::Job& job, double trialSeconds) {
  constexpr double kRounds = 5;
  if (!job.has_leader()) return 0;
  const double original = isLong(job) ? 0 : job.baseline().seconds();
  return 2 * trialSeconds + kRounds * (original + job.leader().measurement().seconds());
}

}  // namespace

std::optional<v1::SearchEnd> searchShouldEnd(const v1::Job& job, double trialSeconds) {
  const v1::JobOptions& options = job.options();
  if (options.max_trials() > 0 && job.trials() >= options.max_trials()) {
    return v1::SEARCH_END_TRIALS;
  }
  const double searched = job.used_seconds() - job.baseline_seconds();
  const bool hadItsShare =
      job.trials() > 0 && searched >= kLeastSearchShare * options.budget_seconds();
  const bool preparedInFull = isLong(job) && !job.baseline().has_reduced();
  const double spent = preparedInFull ? searched : job.used_seconds();
  const double endsAt = spent + trialSeconds + secondsToConfirm(job, trialSeconds);
  if (hadItsShare && endsAt >= options.budget_seconds()) return v1::SEARCH_END_BUDGET;
  return std::nullopt;
}

double secondsToBeat(const v1::Job& job) {
  if (job.has_leader()) return job.leader().measurement().seconds();
  // The search can learn from a first candidate that loses, if that costs little.
  return std::max(job.baseline().seconds(), 1.0);
}

double timeLimit(const v1::Job& job, v1::Task::Kind kind) {
  const double budget = job.options().budget_seconds();
  constexpr double kFarSlower = 10;
  switch (kind) {
    case v1::Task::KIND_PREPARE: return std::max(120.0, budget);
    case v1::Task::KIND_TRIAL:
      return std::max(std::clamp(budget / 4, 10.0, 60.0), kFarSlower * job.baseline().seconds());
    default: return std::max(120.0, kFarSlower * fullSecondsOf(job.baseline()));
  }
}

bool improvesOn(const v1::Result& challenger, const v1::Result& stored) {
  if (!isTuned(stored)) return true;
  // The two were timed at different moments. A poor recipe on a quiet machine can take less time
  // than a good one did on a busy machine, but then its speed-up gives it away.
  constexpr double kSpeedupNoise = 0.9;
  return isTuned(challenger) && challenger.best().seconds() < stored.best().seconds() &&
         speedupOf(challenger) >= kSpeedupNoise * speedupOf(stored);
}

}  // namespace tunectl::server
