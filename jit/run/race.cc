#include "jit/run/race.h"

#include <algorithm>

#include "base/deadline.h"
#include "jit/run/timing.h"

namespace tunectl::jit {
namespace {

/// An original that takes longer is not run to its end again where it is plainly beaten.
constexpr double kSlowSeconds = 3;
constexpr double kPlainWin = 2;
constexpr int kMostSlowSamples = 6;
/// Meters need long windows. Where time is the objective, only the first rounds wait for them.
constexpr int kMeteredRounds = 4;

using Measurements = google::protobuf::RepeatedPtrField<v1::Measurement>;
using Umpire = std::function<bool(const Measurements&, double spentSeconds)>;

/// Takes rounds of one sample each, for as long as the umpire wants more.
Measurements runRounds(const Track& track, const std::vector<const Object*>& objects,
                       v1::Objective objective, const Umpire& wantsMore) {
  const auto rounds = [&](v1::RunReply& reply) {
    Rig rig(track.workload, track.workload.subject().threads);
    std::vector<std::pair<Callable, v1::Measurement*>> runners;
    for (const Object* object : objects) {
      runners.emplace_back(rig.load(*object), reply.add_finalists());
    }
    const Clock::time_point start = Clock::now();
    for (int round = 0; round == 0 || wantsMore(reply.finalists(), secondsSince(start)); ++round) {
      const bool isMetered = round < kMeteredRounds || objective != v1::OBJECTIVE_TIME;
      const auto take = isMetered ? &Rig::meteredSample : &Rig::sample;
      for (const auto& [kernel, measurement] : runners) {
        addSample((rig.*take)(kernel, 0, track.reference.changed()), *measurement);
      }
      // None always finds the caches as one other left them.
      std::ranges::rotate(runners, runners.begin() + 1);
    }
  };
  return replyFromChild(track.workload, rounds).finalists();
}

/// In a child of its own; nothing if it is cut off.
std::optional<v1::Measurement> timeAlone(const Track& track, const Object& object,
                                         double cutOffSeconds, bool repeats = false) {
  try {
    return runTrial(track.workload, object, track.reference,
                    {track.workload.subject().threads, cutOffSeconds, repeats})
        .measurement;
  } catch (const RunFailure& failure) {
    if (failure.outcome() != v1::OUTCOME_CUT_OFF) throw;
    return std::nullopt;
  }
}

/// Between runs of the candidate, the original gets twice their time. Nothing if it needs less.
std::optional<Duel> outlast(const Track& track, const Object& candidate, const Object& original,
                            const v1::Measurement& baseline) {
  const auto before = timeAlone(track, candidate, baseline.seconds() / kPlainWin);
  if (!before || timeAlone(track, original, std::max(kPlainWin * before->seconds(), 0.1))) {
    return std::nullopt;
  }
  Duel result = {*timeAlone(track, candidate, 0, /*repeats=*/true), baseline};
  addSample({before->seconds()}, result.candidate);
  // The original has one sample, so the candidate's alone must show how times vary.
  while (!isProvenGain(result.candidate.samples(), baseline.samples()) &&
         result.candidate.samples_size() < kMostSlowSamples) {
    addSample({timeAlone(track, candidate, 0)->seconds()}, result.candidate);
  }
  return result;
}

Duel judged(Duel duel) {
  const bool isSlower = duel.candidate.seconds() > duel.original.seconds();
  for (const v1::Objective objective : kObjectives) {
    const std::vector<double> candidate = scoresOf(duel.candidate, objective);
    const std::vector<double> original = scoresOf(duel.original, objective);
    if (candidate.empty() || original.empty()) continue;
    v1::Verdict& verdict = duel.verdicts.emplace_back();
    verdict.set_objective(objective);
    verdict.set_wins(!isSlower && isProvenGain(candidate, original));
    if (const std::optional<Interval> interval = gainInterval(candidate, original)) {
      verdict.set_low(interval->low);
      verdict.set_high(interval->high);
    }
  }
  return duel;
}

}  // namespace

std::vector<v1::Measurement> race(const Track& track,
                                  const std::vector<std::optional<Object>>& objects,
                                  const Goal& goal) {
  std::vector<const Object*> present;
  for (const std::optional<Object>& object : objects) {
    if (object) present.push_back(&*object);
  }
  std::vector<v1::Measurement> measurements(objects.size());
  if (present.empty()) return measurements;
  const Measurements ran =
      runRounds(track, present, goal.objective, [&](const Measurements& all, double spent) {
        return wantsAnotherRound(all[0].samples_size(), spent, goal.spareSeconds);
      });
  for (size_t i = 0, next = 0; i < objects.size(); ++i) {
    if (objects[i]) measurements[i] = ran[static_cast<int>(next++)];
  }
  return measurements;
}

Duel duel(const Track& track, const Object& candidate, const Object& original,
          const v1::Measurement& baseline, const Goal& goal) {
  if (baseline.seconds() > kSlowSeconds) {
    if (const auto result = outlast(track, candidate, original, baseline)) return judged(*result);
  }
  const Measurements ran = runRounds(
      track, {&candidate, &original}, goal.objective, [&](const Measurements& both, double spent) {
        const std::vector<double> ours = scoresOf(both[0], goal.objective);
        const std::vector<double> theirs = scoresOf(both[1], goal.objective);
        // A meter that has failed once is not waited for.
        return std::ssize(ours) == both[0].samples_size() && ours.size() == theirs.size() &&
               wantsAnotherPair(ours, theirs, spent, goal.spareSeconds);
      });
  return judged({ran[0], ran[1]});
}

}  // namespace tunectl::jit
