#pragma once

// How many samples to take, and what they say. Lower samples are better. Nothing here runs
// anything.

#include <google/protobuf/repeated_field.h>

#include <optional>
#include <span>
#include <vector>

namespace tunectl::jit {

inline constexpr double kSmallestWin = 1.03;

class Samples : public std::span<const double> {
 public:
  Samples(const std::vector<double>& values) : span(values) {}
  Samples(const google::protobuf::RepeatedField<double>& values)
      : span(values.data(), values.size()) {}
};

/// The lower quartile. Noise only ever adds, and a lone lucky sample should not decide.
double typical(Samples samples);

/// The time after which a candidate is too far behind the leader to finish; 0 if there is none.
double cutOffSeconds(double bestSeconds);

/// Whether a run with no rival should take another sample, having spent that long on these.
/// `bestSeconds` is 0 where there is no leader.
bool wantsAnotherSample(Samples samples, double spentSeconds, double bestSeconds);

/// Whether a candidate's first call is near enough to the leader's time to run the leader again.
bool isWorthRacing(double firstSeconds, double bestSeconds);

/// Whether a candidate and the leader, which have had as many samples, should each take another.
bool wantsAnotherTurn(Samples candidate, Samples leader, double spentSeconds);

/// Whether finalists should each take another sample.
bool wantsAnotherRound(int rounds, double spentSeconds, double spareSeconds);

/// Whether the candidate is better by more than noise and the placement of code can explain.
/// Equally many samples are pairs, each taken back to back.
bool winsBeyondNoise(Samples candidate, Samples original);

/// That, and the gain's interval lies wholly above 1.
bool isProvenGain(Samples candidate, Samples original);

/// Whether a race against the original should take another pair of samples.
bool wantsAnotherPair(Samples candidate, Samples original, double spentSeconds,
                      double spareSeconds);

struct Interval {
  double low;
  double high;
};

/// A 95% interval around the original's typical sample over the candidate's: Student's t on their
/// logarithms, which are taken to vary alike. Nothing from under three samples in all.
std::optional<Interval> gainInterval(Samples candidate, Samples original);

}  // namespace tunectl::jit
