// A four-index tensor contraction, as in coupled-cluster doubles.

// tune: size(o=20, v=48)
void contraction(int o, int v, double r[restrict v][o][v][o], const double t[restrict v][v][o][o],
                 const double w[restrict o][v][v][o]) {
  for (int a = 0; a < v; a++)
    for (int i = 0; i < o; i++)
      for (int b = 0; b < v; b++)
        for (int c = 0; c < v; c++)
          for (int k = 0; k < o; k++)
            for (int j = 0; j < o; j++) r[a][i][b][j] += t[a][c][i][k] * w[k][b][c][j];
}
