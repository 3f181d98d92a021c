#include "server/tuning/policy.h"

#include <algorithm>
#include <cmath>

#include "proto/records.h"

namespace tunectl::server {
namespace {

/// The search gets this much of the budget, if need be at the cost of the other finalists.
constexpr double kLeastSearchShare = 0.4;
/// A long kernel's search gets this much, even if its full runs then pass the budget.
constexpr double kLeastLongSearchShare = 0.25;
/// A full problem is often slower than its share of the work foretells, as it fits no cache.
constexpr double kEstimateMargin = 1.2;

/// Each of the final race and the duel with the original gets this much.
constexpr double kSamplingShare = 0.035;
constexpr double kShortestSampling = 0.1;
/// Where the search ends before the budget does, the user is waiting.
constexpr double kHurriedSampling = 0.6;

double samplingSeconds(const v1::Job& job) {
  return std::clamp(kSamplingShare * job.options().budget_seconds(), kShortestSampling, 20.0);
}

/// A job on a captured call is confirmed at the sizes that it was searched at, within its budget.
bool isCaptured(const v1::Job& job) { return job.captured() && job.why_seeded().empty(); }

bool endsInFull(const v1::Job& job) { return job.baseline().has_reduced() && !isCaptured(job); }

/// At the sizes of confirming.
double secondsOf(const v1::Measurement& call, const v1::Job& job) {
  return endsInFull(job) ? kEstimateMargin * fullSecondsOf(call) : call.seconds();
}

double originalSeconds(const v1::Job& job) { return secondsOf(job.baseline(), job); }
double leaderSeconds(const v1::Job& job) { return secondsOf(job.leader().measurement(), job); }

bool hasCompiler(const v1::Job& job) { return !job.options().compiler().words().empty(); }

/// The user's compiler is started afresh, links, and is often slower than the worker's.
double secondsToBuild(const v1::Job& job) {
  constexpr double kStartAndLinkSeconds = 0.2;
  return hasCompiler(job) ? kStartAndLinkSeconds + 2 * job.leader().compile_seconds() : 0;
}

/// A worker builds as many at once as it has cores.
double secondsToBuildFinalists(const v1::Job& job) {
  const int cores = std::max(job.machine().cores(), 1);
  const int turns = (kMostFinalists + cores - 1) / cores;
  return turns * secondsToBuild(job);
}

/// The leader is checked at many sizes. The user's build of it is there from the race, while the
/// worker's Clang builds it again, with contraction on and off.
double secondsToCheck(const v1::Job& job, double trialSeconds) {
  constexpr double kSmallSizesSeconds = 0.4;
  const double onSeededData = isCaptured(job) ? 2 * originalSeconds(job) + leaderSeconds(job) : 0;
  const double calls = originalSeconds(job) > kLongCallSeconds
                           ? (endsInFull(job) ? originalSeconds(job) : 0) +
                                 (hasCompiler(job) ? 1 : 3) * leaderSeconds(job)
                           : originalSeconds(job) + 3 * leaderSeconds(job);
  return kSmallSizesSeconds + (hasCompiler(job) ? 0 : 2 * trialSeconds) + calls + onSeededData;
}

/// As `jit::duel` goes about it.
double secondsToDuel(const v1::Job& job) {
  const double pair = job.baseline().seconds() + job.leader().measurement().seconds();
  if (originalSeconds(job) <= kLongCallSeconds)
    return std::max(samplingSeconds(job), 2 * (originalSeconds(job) + leaderSeconds(job)));
  if (originalSeconds(job) <= kPlainWin * leaderSeconds(job))
    return std::max(samplingSeconds(job), kPairsForSmallGain * pair);
  return (2 + (endsInFull(job) ? 0 : kPlainWin)) * leaderSeconds(job);
}

double secondsToRace(const v1::Job& job) {
  return std::max(samplingSeconds(job), 2 * kMostFinalists * job.leader().measurement().seconds());
}

double secondsToConfirmOne(const v1::Job& job, double trialSeconds) {
  return secondsToBuild(job) + secondsToCheck(job, trialSeconds) + secondsToDuel(job);
}

double secondsForFinals(const v1::Job& job, double trialSeconds) {
  if (!job.has_leader()) return 0;
  return secondsToBuildFinalists(job) + secondsToRace(job) + secondsToCheck(job, trialSeconds) +
         secondsToDuel(job);
}

bool hasTimeFor(const v1::Job& job, double seconds) {
  return job.search_end() != v1::SEARCH_END_INTERRUPTED && seconds < secondsLeft(job);
}

}  // namespace

double secondsLeft(const v1::Job& job) {
  return job.options().budget_seconds() - job.options().client_seconds() - job.used_seconds();
}

std::optional<double> budgetNeeded(v1::Job job) {
  if (!isLong(job) || isCaptured(job)) return std::nullopt;
  double confirming = 0;
  v1::Measurement& leader = *job.mutable_leader()->mutable_measurement() = job.baseline();
  // Those of its two ways take longest with the slowest leader that goes that way.
  for (const double gain : {1.0, std::nextafter(kPlainWin, INFINITY)}) {
    leader.set_seconds(job.baseline().seconds() / gain);
    confirming = std::max(confirming, secondsToConfirmOne(job, 0));
  }
  const double runs = job.options().budget_seconds() - secondsLeft(job) + confirming;
  const double least = std::ceil(runs / (1 - kLeastLongSearchShare));
  return least > job.options().budget_seconds() ? std::optional(least) : std::nullopt;
}

std::optional<v1::SearchEnd> searchShouldEnd(const v1::Job& job, double trialSeconds) {
  const v1::JobOptions& options = job.options();
  if (options.max_trials() > 0 && job.trials() >= options.max_trials()) {
    return v1::SEARCH_END_TRIALS;
  }
  const double searched = job.used_seconds() - job.baseline_seconds();
  if (isLong(job) && !isCaptured(job) &&
      searched < kLeastLongSearchShare * options.budget_seconds())
    return std::nullopt;
  const double finals = searched >= kLeastSearchShare * options.budget_seconds()
                            ? secondsForFinals(job, trialSeconds)
                            : secondsToConfirmOne(job, trialSeconds);
  if (job.trials() > job.trials_when_resumed() && trialSeconds + finals >= secondsLeft(job)) {
    return v1::SEARCH_END_BUDGET;
  }
  return std::nullopt;
}

double spareSeconds(const v1::Job& job, v1::Task::Kind kind, double trialSeconds) {
  // A survey ends once it has matched, and without that the rest of the budget is lost.
  if (kind == v1::Task::KIND_PREPARE)
    return std::clamp(job.options().budget_seconds() / 3, 2.0, 20.0);
  if (kind == v1::Task::KIND_TRIAL) {
    const double untilFinals = secondsLeft(job) - secondsForFinals(job, trialSeconds) / 2;
    return job.has_leader() ? std::max(untilFinals, 3 * trialSeconds) : 0;
  }
  const double most = job.search_end() != v1::SEARCH_END_BUDGET ? kHurriedSampling
                      : kind == v1::Task::KIND_RACE             ? samplingSeconds(job)
                                                                : 3 * samplingSeconds(job);
  const double left = secondsLeft(job) - secondsToCheck(job, trialSeconds);
  if (kind != v1::Task::KIND_RACE) return std::clamp(left, kShortestSampling, most);
  // Finalists that are not built in this time are left out.
  const double builds = secondsToBuildFinalists(job);
  const double sampling = std::clamp((left - builds) / 2, kShortestSampling, most);
  return sampling + std::clamp(left - sampling - secondsToDuel(job), 0.0, 2 * builds);
}

bool hasTimeToRace(const v1::Job& job) {
  return !isLong(job) || secondsToRace(job) + secondsToConfirmOne(job, 0) < secondsLeft(job);
}

bool hasTimeForSecondRound(const v1::Job& job) {
  return hasTimeFor(job, secondsForFinals(job, job.leader().compile_seconds()));
}

bool hasTimeToConfirmAnother(const v1::Job& job) {
  return hasTimeFor(job, secondsToConfirmOne(job, 0));
}

bool canRaceInFull(const v1::Job& job) {
  return kMostFinalists * leaderSeconds(job) < samplingSeconds(job);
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

double analysisSeconds(const v1::Job& job) {
  constexpr double kShortestBudget = 5;
  const double budget = job.options().budget_seconds();
  return budget < kShortestBudget ? 0 : std::clamp(0.01 * budget, 0.15, 5.0);
}

bool improvesOn(const v1::Result& challenger, const v1::Result& stored) {
  if (!isTuned(stored)) return true;
  // The two were timed at different moments. A poor recipe on a quiet machine can take less time
  // than a good one did on a busy machine, but then its speed-up gives it away.
  constexpr double kSpeedupNoise = 0.9;
  if (!isTuned(challenger)) return false;
  const auto score = [&](const v1::Measurement& one) {
    return scoreOf(one, stored.objective()).value_or(0);
  };
  return score(challenger.best()) < score(stored.best()) &&
         score(challenger.baseline()) * score(stored.best()) >=
             kSpeedupNoise * score(stored.baseline()) * score(challenger.best());
}

}  // namespace tunectl::server
