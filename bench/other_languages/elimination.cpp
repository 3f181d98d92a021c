// kernels/elimination.c as a template over a view class.

#include "view.h"

// tune: size(n=1400)
template <typename Matrix>
void elimination(Matrix a) {
  const int n = a.size();
  for (int k = 0; k < n - 1; k++)
    for (int i = k + 1; i < n; i++) {
      a(i, k) /= a(k, k);
      for (int j = k + 1; j < n; j++) a(i, j) -= a(i, k) * a(k, j);
    }
}

template void elimination(Square<double>);
