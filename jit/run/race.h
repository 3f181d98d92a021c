#pragma once

// Objects that have been verified, timed in turns in one child. Both functions throw RunFailure.

#include "jit/run/trial.h"

namespace tunectl::jit {

/// Inputs, and which of them a call changes.
struct Track {
  const Workload& workload;
  const Reference& reference;
};

struct Goal {
  v1::Objective objective;
  double spareSeconds;  ///< To spend on samples beyond the fewest that will do.
};

/// A measurement for each, which is empty where the object is missing.
std::vector<v1::Measurement> race(const Track& track,
                                  const std::vector<std::optional<Object>>& objects,
                                  const Goal& goal);

struct Duel {
  v1::Measurement candidate;
  v1::Measurement original;
  std::vector<v1::Verdict> verdicts;
  int reducedPairs = 0;  ///< Where the verdicts rest on those.
};

/// What is known before a duel.
struct Earlier {
  v1::Measurement original;
  v1::Measurement candidate;  ///< Empty where its check was not timed.
  // Where a reduced problem stands in.
  double foretoldSeconds = 0;  ///< Of the original.
  std::function<Duel()> duelReduced;
};

/// A slow original is not run to its end again, if there is another way to tell.
Duel duel(const Track& track, const Object& candidate, const Object& original,
          const Earlier& earlier, const Goal& goal);

}  // namespace tunectl::jit
