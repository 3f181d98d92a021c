// Red-black Gauss-Seidel in one pass over memory, for an even n. Red points have an even sum of
// coordinates. Nests 0 and 1 are the red points of odd and of even rows, and 2 and 3 the black ones,
// a row behind. Each thread takes a slice of rows. The black points at the slices' edges need red
// ones from both sides, so they wait until all slices are done. Build with -fopenmp.

#define ROWS 64 /* of a slice; even */
#define RELAX(i, j) u[i][j] = 0.25 * (u[(i) - 1][j] + u[(i) + 1][j] + u[i][(j) - 1] + u[i][(j) + 1])

// tune: size(n=2050, steps=10)
void red_black(int steps, int n, double u[n][n]) {
  for (int t = 0; t < steps; t++) {
#pragma omp parallel for
    for (int top = 1; top < n - 1; top += ROWS)
      xfor (int i0 = top, i1 = top + 1, i2 = top + 1, i3 = top + 2;
            i0 < min(top + ROWS, n - 1), i1 < min(top + ROWS, n - 1),
            i2 < min(top + ROWS, n - 1) - 1, i3 < min(top + ROWS, n - 1) - 1;
            i0 += 2, i1 += 2, i2 += 2, i3 += 2; 2, 2, 2, 2; 0, 1, 2, 3)
        xfor (int j0 = 1, j1 = 2, j2 = 1, j3 = 2; j0 < n - 1, j1 < n - 1, j2 < n - 1, j3 < n - 1;
              j0 += 2, j1 += 2, j2 += 2, j3 += 2; 1, 1, 1, 1; 0, 0, 0, 0) {
          0: RELAX(i0, j0);
          1: RELAX(i1, j1);
          2: RELAX(i2, j2);
          3: RELAX(i3, j3);
        }
#pragma omp parallel for
    for (int top = 1; top < n - 1; top += ROWS) {
      const int bottom = top + ROWS < n - 1 ? top + ROWS - 1 : n - 2;
      for (int j = 2; j < n - 1; j += 2) RELAX(top, j);
      for (int j = 1; j < n - 1; j += 2) RELAX(bottom, j);
    }
  }
}
