// Jacobi sweeps, with the copy fused behind the update. tunectl finds how far behind:
//   tunectl submit jacobi.xfor.c && tunectl best jacobi.xfor.c --format xfor

// tune: size(n=2000, steps=20)
void jacobi(int steps, int n, double a[n][n], double b[n][n]) {
  int i0, i1, j0, j1;
  for (int t = 0; t < steps; t++)
    xfor (i0 = 1, i1 = 1; i0 < n - 1, i1 < n - 1; i0++, i1++; 1, 1; 0, ?)
      xfor (j0 = 1, j1 = 1; j0 < n - 1, j1 < n - 1; j0++, j1++; 1, 1; 0, ?) {
        0: b[i0][j0] = 0.2 * (a[i0][j0] + a[i0][j0 - 1] + a[i0][j0 + 1] + a[i0 + 1][j0] + a[i0 - 1][j0]);
        1: a[i1][j1] = b[i1][j1];
      }
}
