#pragma once

#include <cmath>
#include <optional>

#include "proto/service.pb.h"

namespace tunectl::server {

/// Puts the times of one worker on its job's scale. It starts from the worker's own time for the
/// original, and follows each time that it takes of the leader.
class Pace {
 public:
  explicit Pace(double drift = 1) : drift_(drift) {}

  /// What the worker's times are now multiplied by.
  double drift() const { return drift_; }

  /// Takes a successful trial in, and returns the drift for its time. The other two are earlier
  /// times on the job's scale: of the rival that ran beside it, and of the fastest trial.
  double driftOf(const v1::RunReply& ran, std::optional<double> rival,
                 std::optional<double> record);

 private:
  double drift_;
  double fastestSeen_ = INFINITY;  ///< As the worker measured it.
};

}  // namespace tunectl::server
