// Leapfrog steps of the acoustic wave equation, with pressure and velocity on staggered grids.

// tune: size(steps=40, n=2400)
void wave(int steps, int n, float c, float p[restrict n][n], float u[restrict n][n],
          float v[restrict n][n]) {
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n - 1; i++)
      for (int j = 0; j < n - 1; j++) {
        u[i][j] -= c * (p[i][j + 1] - p[i][j]);
        v[i][j] -= c * (p[i + 1][j] - p[i][j]);
      }
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        p[i][j] -= c * (u[i][j] - u[i][j - 1] + v[i][j] - v[i - 1][j]);
  }
}
