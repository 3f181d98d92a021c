#include "client/optimize/gain.h"

#include <cmath>
#include <numeric>

#include "base/student.h"

namespace tunectl::client {

void Gain::add(double originalSeconds, double otherSeconds) {
  logRatios_.push_back(std::log(originalSeconds / otherSeconds));
  logOriginals_ += std::log(originalSeconds);
}

double Gain::ratio() const {
  return std::exp(std::accumulate(logRatios_.begin(), logRatios_.end(), 0.0) / pairs());
}

double Gain::originalSeconds() const { return std::exp(logOriginals_ / pairs()); }

std::optional<std::pair<double, double>> Gain::interval() const {
  if (pairs() < 2) return std::nullopt;
  const double mean = std::log(ratio());
  double squares = 0;
  for (const double one : logRatios_) squares += (one - mean) * (one - mean);
  const double reach = studentQuantile(pairs() - 1) * std::sqrt(squares / (pairs() - 1) / pairs());
  return std::pair(std::exp(mean - reach), std::exp(mean + reach));
}

}  // namespace tunectl::client
