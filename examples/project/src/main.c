#include <stdio.h>
#include <time.h>

#include "product.h"

enum { N = 512 };
static real a[N][N], b[N][N], c[N][N];

int main(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) {
      a[i][j] = (i * j) % 7;
      b[i][j] = (i + 2 * j) % 5;
    }
  const clock_t start = clock();
  product(N, c, a, b);
  fprintf(stderr, "%.1f ms\n", 1000.0 * (clock() - start) / CLOCKS_PER_SEC);

  double sum = 0;
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) sum += c[i][j] * (i - j);
  printf("%.0f\n", sum);
  return 0;
}
