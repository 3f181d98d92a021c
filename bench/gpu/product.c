// A naive product, repeated so that the time of its kernel can be told from that of its transfers.

// tune: size(repeats=4, n=2048)
void product(int repeats, int n, float c[restrict n][n], const float a[restrict n][n],
             const float b[restrict n][n]) {
  for (int r = 0; r < repeats; r++)
    for (int i = 0; i < n; i++)
      for (int k = 0; k < n; k++)
        for (int j = 0; j < n; j++) c[i][j] += a[i][k] * b[k][j];
}
