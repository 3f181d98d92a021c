// Forward substitution with many right-hand sides.

// tune: size(n=1200, sides=1000)
void substitution(int n, int sides, double x[restrict n][sides], const double l[restrict n][n]) {
  for (int i = 0; i < n; i++) {
    for (int k = 0; k < i; k++)
      for (int j = 0; j < sides; j++) x[i][j] -= l[i][k] * x[k][j];
    for (int j = 0; j < sides; j++) x[i][j] /= l[i][i];
  }
}
