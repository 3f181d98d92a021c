// Successive over-relaxation for Poisson's equation.

// tune: size(sweeps=20, n=1500)
void relaxation(int sweeps, int n, double omega, double u[restrict n][n],
                const double f[restrict n][n]) {
  for (int s = 0; s < sweeps; s++)
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++) {
        const double mean =
            0.25 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1] - f[i][j]);
        u[i][j] += omega * (mean - u[i][j]);
      }
}
