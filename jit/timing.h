#pragma once

// How many samples to take, and what they say. Nothing here runs anything.

#include <span>

namespace tunectl::jit {

/// The lower quartile. Noise only ever adds time, and a lone lucky sample should not decide.
double typicalSeconds(std::span<const double> samples);

/// The time after which a candidate is too far behind the leader to finish; 0 if there is none.
double cutOffSeconds(double bestSeconds);

/// Whether a trial should take another sample, having spent that long on these.
/// `bestSeconds` is 0 where there is no leader.
bool wantsAnotherSample(std::span<const double> samples, double spentSeconds, double bestSeconds);

/// Whether the candidate is faster by more than noise and the placement of code can explain.
/// The samples are pairs, each taken back to back.
bool winsBeyondNoise(std::span<const double> candidate, std::span<const double> original);

/// Whether a race against the original should take another pair of samples.
bool wantsAnotherPair(std::span<const double> candidate, std::span<const double> original,
                      double spentSeconds);

}  // namespace tunectl::jit
