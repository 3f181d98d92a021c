// kernels/relaxation.c over a view class.

#include "view.h"

// tune: size(sweeps=20, n=1500)
void relaxation(int sweeps, double omega, Square<double> u, Square<const double> f) {
  for (int s = 0; s < sweeps; s++)
    for (int i = 1; i < u.size() - 1; i++)
      for (int j = 1; j < u.size() - 1; j++) {
        const auto mean = 0.25 * (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1) - f(i, j));
        u(i, j) += omega * (mean - u(i, j));
      }
}
