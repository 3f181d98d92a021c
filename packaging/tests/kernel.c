// Needs Clang's headers, OpenMP's, the C library's, and libm.
#include <math.h>
#include <omp.h>
#include <stddef.h>
#ifdef EXTRA_HEADER
#include EXTRA_HEADER
#endif

// tune: size(n=256)
void product(int n, double c[n][n], double a[n][n], double b[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      c[i][j] = cos(a[i][j]);
      for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j];
    }
}
