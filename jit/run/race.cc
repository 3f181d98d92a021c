#include "jit/run/race.h"

#include <algorithm>

#include "base/deadline.h"
#include "jit/run/timing.h"
#include "proto/records.h"

namespace tunectl::jit {
namespace {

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

/// The original's one sample may have been delayed, so it needs a second witness: the reduced
/// problem, or a run that is stopped once it is plainly the longer.
bool isPlainlyBeaten(const Track& track, const Object& original, const Earlier& earlier,
                     double candidateSeconds) {
  const double plainly = std::max(kPlainWin * candidateSeconds, 0.1);
  return earlier.original.seconds() > plainly &&
         (earlier.foretoldSeconds > plainly || !timeAlone(track, original, plainly));
}

/// The candidate's samples alone must show how times vary.
Duel withMoreSamples(const Track& track, const Object& candidate, Duel duel) {
  const double first = duel.candidate.seconds();
  duel.candidate = *timeAlone(track, candidate, 0, /*repeats=*/true);
  addSample({first}, duel.candidate);
  while (!isProvenGain(duel.candidate.samples(), duel.original.samples()) &&
         duel.candidate.samples_size() < kMostSlowSamples) {
    addSample({timeAlone(track, candidate, 0)->seconds()}, duel.candidate);
  }
  return duel;
}

/// A win in the reduced problem counts if the full one shows it too.
Duel judgedBy(const Duel& reduced, Duel full) {
  full.reducedPairs = reduced.candidate.samples_size();
  for (v1::Verdict verdict : reduced.verdicts) {
    const auto ours = scoreOf(full.candidate, verdict.objective());
    const auto theirs = scoreOf(full.original, verdict.objective());
    if (!ours || !theirs) continue;
    const double gain = *theirs / *ours;
    verdict.set_wins(verdict.wins() && gain > kSmallestWin &&
                     full.candidate.seconds() <= full.original.seconds());
    verdict.set_low(std::min(verdict.low(), gain));
    verdict.set_high(std::max(verdict.high(), gain));
    full.verdicts.push_back(verdict);
  }
  return full;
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
          const Earlier& earlier, const Goal& goal) {
  if (earlier.original.seconds() > kLongCallSeconds) {
    Duel first = {earlier.candidate, earlier.original};
    // Only a run that repeats reads the meters.
    if (first.candidate.samples().empty() || goal.objective != v1::OBJECTIVE_TIME)
      first.candidate = *timeAlone(track, candidate, 0, /*repeats=*/true);
    if (isPlainlyBeaten(track, original, earlier, first.candidate.seconds()))
      return judged(withMoreSamples(track, candidate, first));
    const double pairSeconds = first.candidate.seconds() + first.original.seconds();
    if (earlier.duelReduced && kPairsForSmallGain * pairSeconds > goal.spareSeconds)
      return judgedBy(earlier.duelReduced(), first);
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
