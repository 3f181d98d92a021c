// Sharpens a photograph with interleaved 8-bit channels. Pixels past the edge repeat the edge.

#include <stdint.h>

static inline int clamp(int value, int low, int high) {
  return value < low ? low : value > high ? high : value;
}

// tune: size(width=3000, height=2000)
void sharpen(int width, int height, const uint8_t* in, uint8_t* out) {
  static const int weights[3][3] = {{-1, -2, -1}, {-2, 28, -2}, {-1, -2, -1}};
  for (int y = 0; y < height; y++) {
    for (int x = 0; x < width; x++) {
      for (int c = 0; c < 3; c++) {
        int sum = 0;
        for (int dy = -1; dy <= 1; dy++) {
          for (int dx = -1; dx <= 1; dx++) {
            int row = clamp(y + dy, 0, height - 1);
            int column = clamp(x + dx, 0, width - 1);
            sum += weights[dy + 1][dx + 1] * in[(row * width + column) * 3 + c];
          }
        }
        out[(y * width + x) * 3 + c] = (uint8_t)clamp((sum + 8) >> 4, 0, 255);
      }
    }
  }
}
