#pragma once

#include <optional>
#include <utility>
#include <vector>

namespace tunectl::client {

/// The original's time over another build's, from runs that were made in pairs.
class Gain {
 public:
  void add(double originalSeconds, double otherSeconds);

  int pairs() const { return static_cast<int>(logRatios_.size()); }
  /// These are geometric means, and need a pair.
  double ratio() const;
  double originalSeconds() const;

  /// The ends of Student's 95% interval; nothing before the second pair.
  std::optional<std::pair<double, double>> interval() const;
  bool isProven() const { return interval() && interval()->first > 1; }
  bool isDisproven() const { return interval() && interval()->second < 1; }

 private:
  std::vector<double> logRatios_;
  double logOriginals_ = 0;
};

}  // namespace tunectl::client
