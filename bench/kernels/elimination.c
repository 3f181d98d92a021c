// Gaussian elimination in place, without pivoting.

// tune: size(n=1400)
void elimination(int n, double a[restrict n][n]) {
  for (int k = 0; k < n - 1; k++)
    for (int i = k + 1; i < n; i++) {
      a[i][k] /= a[k][k];
      for (int j = k + 1; j < n; j++) a[i][j] -= a[i][k] * a[k][j];
    }
}
