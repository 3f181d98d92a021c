// A single-precision matrix product, in the loop order that compilers can vectorise.

// tune: size(m=1200, n=1200, depth=1200)
void product(int m, int n, int depth, float c[restrict m][n], const float a[restrict m][depth],
             const float b[restrict depth][n]) {
  for (int i = 0; i < m; i++)
    for (int k = 0; k < depth; k++)
      for (int j = 0; j < n; j++) c[i][j] += a[i][k] * b[k][j];
}
