#include "jit/run/timing.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/student.h"
#include "proto/records.h"

namespace tunectl::jit {
namespace {

constexpr double kMostTurns = 10;
constexpr int kMostRounds = 41;
constexpr int kMostPairs = 401;
/// While the noise could hide a gain of this size, finding out is worth more than the budget.
constexpr double kLargeWin = 3;
/// So that an interval does not read as starting at 1.00.
constexpr double kLeastLowEnd = 1.005;
/// The standard error of a normal sample's quartile, over that of its mean.
constexpr double kQuartileError = 1.36;
/// A race is judged after each pair, so each look must be stricter than the whole is to be.
constexpr double kSignificance = 0.002;

/// The chance of at least that many heads in that many tosses of a fair coin.
double binomialTail(size_t heads, size_t tosses) {
  double term = std::pow(0.5, tosses);
  double tail = 0;
  for (size_t tails = 0; tails + heads <= tosses; ++tails) {
    tail += term;
    term *= static_cast<double>(tosses - tails) / static_cast<double>(tails + 1);
  }
  return tail;
}

/// On a busy machine, a delay can lose any pair, but none makes a call quicker. This is the chance
/// that so many calls, each far quicker than any of the original, would all be the candidate's.
double chanceOfLead(Samples candidate, Samples original) {
  const double least = std::ranges::min(original);
  const auto theirs = static_cast<double>(original.size());
  auto ours = static_cast<double>(candidate.size());
  double chance = 1;
  for (const double sample : candidate) {
    if (kLargeWin * sample >= least) continue;
    chance *= ours / (ours + theirs);
    --ours;
  }
  return chance;
}

/// The sum of squared distances of the samples' logarithms from their mean.
double logSpread(Samples samples) {
  double mean = 0;
  for (const double sample : samples)
    mean += std::log(sample) / static_cast<double>(samples.size());
  double sum = 0;
  for (const double sample : samples) sum += std::pow(std::log(sample) - mean, 2);
  return sum;
}

}  // namespace

double typical(Samples samples) {
  std::vector<double> sorted(samples.begin(), samples.end());
  std::ranges::sort(sorted);
  return sorted[(sorted.size() - 1) / 4];
}

double cutOffSeconds(double bestSeconds) {
  // A slow candidate still tells the search about each nest, where that is cheap to learn.
  return bestSeconds > 0 ? 1.5 * bestSeconds + std::min(1.5 * bestSeconds, 0.5) + 0.05 : 0;
}

bool wantsAnotherSample(Samples samples, double spentSeconds, double bestSeconds) {
  const double fastest = std::ranges::min(samples);
  const bool isAlone = bestSeconds == 0;
  if (samples.size() == 1) return fastest < (isAlone ? 1.0 : 0.02);
  return isAlone ? samples.size() < 15 && spentSeconds < 0.1
                 : samples.size() < 4 && spentSeconds < 0.02;
}

bool isWorthRacing(double firstSeconds, double bestSeconds) {
  if (bestSeconds < 0.1) return firstSeconds < std::max(0.02, 1.8 * bestSeconds);
  // A long call is dear to repeat, and less of it is warming up. No drift explains half of it.
  return firstSeconds < 1.3 * bestSeconds && firstSeconds > 0.5 * bestSeconds;
}

bool wantsAnotherTurn(Samples candidate, Samples leader, double spentSeconds) {
  const auto turns = static_cast<double>(candidate.size());
  const double seconds = typical(candidate);
  const double behind = std::log(seconds / typical(leader));
  if (turns == 1 && seconds >= 0.1) return behind < 0.05 && behind > -0.3;
  if (turns == 1) return seconds < 0.02 || behind < 0.3;
  if (turns >= kMostTurns || std::abs(behind) > 0.4 / turns) return false;
  // A lucky loser costs nothing, but a lucky winner leads the search astray.
  return spentSeconds < (behind < 0 ? 0.3 : 0.08);
}

bool wantsAnotherRound(int rounds, double spentSeconds, double spareSeconds) {
  return rounds < 2 ||
         (rounds < kMostRounds && spentSeconds * (rounds + 1) / rounds < spareSeconds);
}

bool winsBeyondNoise(Samples candidate, Samples original) {
  if (typical(original) <= kSmallestWin * typical(candidate)) return false;
  const size_t pairs = std::min(candidate.size(), original.size());
  if (candidate.size() == original.size()) {
    size_t wins = 0;
    for (size_t i = 0; i < pairs; ++i) wins += candidate[i] < original[i] ? 1 : 0;
    if (binomialTail(wins, pairs) < kSignificance) return true;
  }
  if (chanceOfLead(candidate, original) < kSignificance) return true;
  // One lost pair in a dozen fails the sign test, however plain the gain. From five pairs on, twice
  // the reach of the 95% interval is stricter than that test.
  constexpr size_t kLeastPairs = 5;
  const std::optional<Interval> gain = gainInterval(candidate, original);
  if (pairs >= kLeastPairs && gain && gain->low > std::sqrt(gain->high / gain->low)) return true;
  // Too few for the sign test must stand well apart, the more so the fewer they are.
  const double margin =
      kSmallestWin + 2 / static_cast<double>(candidate.size() * original.size() + 2);
  return candidate.size() >= 2 && std::ranges::max(candidate) * margin < std::ranges::min(original);
}

bool isProvenGain(Samples candidate, Samples original) {
  const std::optional<Interval> gain = gainInterval(candidate, original);
  return gain && gain->low > kLeastLowEnd && winsBeyondNoise(candidate, original);
}

bool wantsAnotherPair(Samples candidate, Samples original, double spentSeconds,
                      double spareSeconds) {
  const int pairs = static_cast<int>(candidate.size());
  if (wantsAnotherRound(pairs, spentSeconds, spareSeconds)) return true;
  const bool isUndecided =
      typical(original) > kSmallestWin * typical(candidate) && !isProvenGain(candidate, original);
  // A few long delays widen the interval of a win that is otherwise plain. Many short ones, as in
  // a shared cache, lose pairs of a win whose interval is plain.
  const std::optional<Interval> gain = gainInterval(candidate, original);
  const bool isHalfProven =
      winsBeyondNoise(candidate, original) || (gain && gain->low > kLeastLowEnd);
  const int mostPairs = isHalfProven ? kMostPairs : kMostRounds;
  if (isUndecided && pairs < mostPairs &&
      (pairs < kPairsForSmallGain || spentSeconds < 2 * spareSeconds + 0.5))
    return true;
  return pairs < kMostRounds && gain && gain->high > kLargeWin &&
         !isProvenGain(candidate, original);
}

std::optional<Interval> gainInterval(Samples candidate, Samples original) {
  const auto ours = static_cast<double>(candidate.size());
  const auto theirs = static_cast<double>(original.size());
  const double degrees = ours + theirs - 2;
  if (degrees < 1 || std::ranges::min(candidate) <= 0 || std::ranges::min(original) <= 0) {
    return std::nullopt;
  }
  const double variance = (logSpread(candidate) + logSpread(original)) / degrees;
  const double reach = std::exp(studentQuantile(degrees) * kQuartileError *
                                std::sqrt(variance * (1 / ours + 1 / theirs)));
  const double gain = typical(original) / typical(candidate);
  return Interval{gain / reach, gain * reach};
}

}  // namespace tunectl::jit
