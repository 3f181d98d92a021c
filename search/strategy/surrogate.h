#pragma once

#include <memory>

#include "search/rules/chooser.h"

namespace tunectl::search {

/// What the surrogate sees of a variant.
struct Point {
  std::vector<Decision> trace;
  int departures = 0;  ///< From what the models would choose.
  double predictedCycles = 1;
};

/// Of the natural logarithm of a score.
struct Forecast {
  double mean;
  double deviation;

  /// By how much it falls below the goal, on average, if a miss counts as 0.
  double expectedGain(double goal) const;
};

/// A Gaussian process, fitted to one unit's trials. It starts from the cost model's prediction, and
/// learns how far to trust that, what each decision adds to it, and how decisions interact.
class Surrogate {
 public:
  /// There must be at least one trial.
  explicit Surrogate(const std::vector<std::pair<Point, double>>& scores);
  ~Surrogate();

  Forecast forecast(const Point& point) const;

 private:
  struct Fit;
  std::unique_ptr<Fit> fit_;
};

}  // namespace tunectl::search
