#pragma once

#include "grid.h"

namespace heat {

/// A plate with one hot edge, on its way to a steady state.
class Plate {
 public:
  explicit Plate(int n) : u_(n, n) {
    for (int j = 0; j < n; j++) u_(0, j) = 100;
  }

  void relax(int sweeps) {
    for (int s = 0; s < sweeps; s++) {
      u_.forInterior([&](int i, int j) {
        const double mean = 0.25 * (u_(i - 1, j) + u_(i + 1, j) + u_(i, j - 1) + u_(i, j + 1));
        u_(i, j) += kOmega * (mean - u_(i, j));
      });
    }
  }

  double at(int i, int j) const { return u_(i, j); }

 private:
  static constexpr double kOmega = 1.5;
  Grid<double> u_;
};

}  // namespace heat
