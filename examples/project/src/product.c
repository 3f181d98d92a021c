#include "product.h"

// tune: size(n=512)
void product(int n, real c[n][n], real a[n][n], real b[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j];
}
