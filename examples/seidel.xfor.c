// A nine-point Gauss-Seidel sweep as five statements. At the offsets given, the first four all add
// the same element, which is then loaded once. Each `?=` may move wherever the results stay the same.

// tune: size(n=2000, steps=5)
void seidel(int steps, int n, double a[n][n]) {
  int i0, i1, i2, i3, i4, j0, j1, j2, j3, j4;
  for (int t = 0; t < steps; t++)
    xfor (i0 = 1, i1 = 1, i2 = 1, i3 = 1, i4 = 1;
          i0 < n - 1, i1 < n - 1, i2 < n - 1, i3 < n - 1, i4 < n - 1;
          i0++, i1++, i2++, i3++, i4++; 1, 1, 1, 1, 1; 0, ?=1, ?=1, ?=1, ?=1)
      xfor (j0 = 1, j1 = 1, j2 = 1, j3 = 1, j4 = 1;
            j0 < n - 1, j1 < n - 1, j2 < n - 1, j3 < n - 1, j4 < n - 1;
            j0++, j1++, j2++, j3++, j4++; 1, 1, 1, 1, 1; 2, ?=0, ?=1, ?=2, ?=2) {
        0: a[i0][j0] += a[i0][j0 + 1];
        1: a[i1][j1] += a[i1 + 1][j1 - 1];
        2: a[i2][j2] += a[i2 + 1][j2];
        3: a[i3][j3] += a[i3 + 1][j3 + 1];
        4: a[i4][j4] = (a[i4][j4] + a[i4 - 1][j4 - 1] + a[i4 - 1][j4] + a[i4 - 1][j4 + 1] + a[i4][j4 - 1]) / 9.0;
      }
}
