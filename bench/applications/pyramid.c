// One level of a Gaussian pyramid: a blur of five taps each way, at every other pixel.

#include <stdlib.h>

// tune: size(width=1900, height=1400)
void pyramid(int width, int height, const float* fine, float* coarse) {
  int stride = 2 * width + 3;
  float* across = malloc(sizeof(float) * (size_t)width * (size_t)(2 * height + 3));
  if (across == NULL) return;
  for (int y = 0; y < 2 * height + 3; y++) {
    for (int x = 0; x < width; x++) {
      const float* p = fine + y * stride + 2 * x;
      across[y * width + x] = (p[0] + 4 * p[1] + 6 * p[2] + 4 * p[3] + p[4]) / 16;
    }
  }
  for (int y = 0; y < height; y++) {
    for (int x = 0; x < width; x++) {
      const float* p = across + 2 * y * width + x;
      coarse[y * width + x] =
          (p[0] + 4 * p[width] + 6 * p[2 * width] + 4 * p[3 * width] + p[4 * width]) / 16;
    }
  }
  free(across);
}
