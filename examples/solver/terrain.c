#include "terrain.h"

#include <stdlib.h>

void scatter(int n, double ease[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) ease[i][j] = 1 + rand() % 100;
}

void erode(int n, int steps, double ease[n][n]) {
  for (int t = 0; t < steps; t++)
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        ease[i][j] = (ease[i - 1][j] + ease[i][j - 1] + ease[i][j + 1] + ease[i + 1][j]) / 4;
}
