// Two sweeps a step, each of which reads one array and writes the other.

// tune: size(steps=100, n=4096)
void stencil(int steps, int n, double a[restrict n][n], double b[restrict n][n]) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        b[i][j] = 0.25 * (a[i - 1][j] + a[i][j - 1] + a[i][j + 1] + a[i + 1][j]);
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        a[i][j] = 0.25 * (b[i - 1][j] + b[i][j - 1] + b[i][j + 1] + b[i + 1][j]);
  }
}
