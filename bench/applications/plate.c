// Heat in a plate whose conductivity varies. Its edges are insulated.

// tune: size(steps=40, nx=1700, ny=1700)
void plate(int steps, int nx, int ny, double** heat, double** next, double** conductivity) {
  for (int step = 0; step < steps; step++) {
    for (int i = 1; i < ny - 1; i++) {
      for (int j = 1; j < nx - 1; j++) {
        next[i][j] = heat[i][j] + 0.1 * conductivity[i][j] *
                                      (heat[i - 1][j] + heat[i + 1][j] + heat[i][j - 1] +
                                       heat[i][j + 1] - 4 * heat[i][j]);
      }
    }
    for (int i = 1; i < ny - 1; i++) {
      next[i][0] = next[i][1];
      next[i][nx - 1] = next[i][nx - 2];
    }
    for (int j = 0; j < nx; j++) {
      next[0][j] = next[1][j];
      next[ny - 1][j] = next[ny - 2][j];
    }
    double** spare = heat;
    heat = next;
    next = spare;
  }
}
