#include "jit/timing.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace tunectl::jit {
namespace {

constexpr double kSmallestWin = 1.03;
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

}  // namespace

double typicalSeconds(std::span<const double> samples) {
  std::vector<double> sorted(samples.begin(), samples.end());
  std::ranges::sort(sorted);
  return sorted[(sorted.size() - 1) / 4];
}

double cutOffSeconds(double bestSeconds) {
  // A slow candidate still tells the search about each nest, where that is cheap to learn.
  return bestSeconds > 0 ? 1.5 * bestSeconds + std::min(1.5 * bestSeconds, 0.5) + 0.05 : 0;
}

bool wantsAnotherSample(std::span<const double> samples, double spentSeconds, double bestSeconds) {
  const double fastest = std::ranges::min(samples);
  // A long call is dear to repeat, and has less noise for a second sample to take away.
  const double nearTheBest = fastest < 0.05 ? 1.2 : 1.07;
  const bool isContender = bestSeconds == 0 || fastest < nearTheBest * bestSeconds;
  if (samples.size() == 1) return fastest < (isContender ? 1.0 : 0.05);
  return isContender ? samples.size() < 15 && spentSeconds < 0.1
                     : samples.size() < 4 && spentSeconds < 0.02;
}

bool winsBeyondNoise(std::span<const double> candidate, std::span<const double> original) {
  const size_t pairs = candidate.size();
  if (typicalSeconds(original) < kSmallestWin * typicalSeconds(candidate)) return false;
  size_t wins = 0;
  for (size_t i = 0; i < pairs; ++i) wins += candidate[i] < original[i] ? 1 : 0;
  if (binomialTail(wins, pairs) < kSignificance) return true;
  // Too few pairs for the sign test must stand well apart, the more so the fewer they are.
  const double margin = kSmallestWin + 1.0 / static_cast<double>(pairs * pairs);
  return pairs >= 2 && std::ranges::max(candidate) * margin < std::ranges::min(original);
}

bool wantsAnotherPair(std::span<const double> candidate, std::span<const double> original,
                      double spentSeconds) {
  const size_t pairs = candidate.size();
  if (pairs < 2) return true;
  if (winsBeyondNoise(candidate, original)) return pairs < 15 && spentSeconds < 0.6;
  const bool isAhead = typicalSeconds(original) >= kSmallestWin * typicalSeconds(candidate);
  return pairs < 41 && spentSeconds < (isAhead ? std::max(4.0, 8 * original.front()) : 1.0);
}

}  // namespace tunectl::jit
