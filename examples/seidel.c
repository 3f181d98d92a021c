// Nine-point Gauss-Seidel sweeps. Each point waits for the one before it, so a compiler can
// neither vectorise the inner loop nor hide the latency of its division.

// tune: size(n=2000, steps=5)
void seidel(int steps, int n, double a[n][n]) {
  for (int t = 0; t < steps; t++)
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        a[i][j] = (a[i - 1][j - 1] + a[i - 1][j] + a[i - 1][j + 1] + a[i][j - 1] + a[i][j] +
                   a[i][j + 1] + a[i + 1][j - 1] + a[i + 1][j] + a[i + 1][j + 1]) /
                  9.0;
}
