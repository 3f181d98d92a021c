// Finds where a random walk among towns ends up, by squaring its matrix of steps.

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "matrix.h"
#include "terrain.h"

int main(int argc, char** argv) {
  const int n = argc == 3 ? atoi(argv[1]) : 0;
  const int squarings = argc == 3 ? atoi(argv[2]) : 0;
  if (n < 3) {
    fprintf(stderr, "usage: %s TOWNS SQUARINGS\n", argv[0]);
    return 2;
  }
  double(*walk)[n] = malloc(n * sizeof *walk);
  double(*next)[n] = malloc(n * sizeof *next);
  if (walk == NULL || next == NULL) return 1;
  const clock_t start = clock();

  scatter(n, walk);
  erode(n, 8 * squarings, walk);
  for (int k = 0; k < squarings; k++) {
    normalise(n, walk);
    multiply(n, next, walk, walk);
    double(*const old)[n] = walk;
    walk = next;
    next = old;
    printf("after %d squarings: %.17g\n", k + 1, walk[0][n / 2]);
  }
  printf("time: %.3f s\n", (double)(clock() - start) / CLOCKS_PER_SEC);
  free(walk);
  free(next);
  return 0;
}
