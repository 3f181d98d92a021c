// Harris corner response: gradients, their products, and a box sum, stage by stage.

// tune: size(height=2160, width=3840)
void corners(int height, int width, float response[restrict height][width],
             const float image[restrict height][width], float gx[restrict height][width],
             float gy[restrict height][width]) {
  for (int y = 1; y < height - 1; y++)
    for (int x = 1; x < width - 1; x++)
      gx[y][x] = image[y - 1][x + 1] - image[y - 1][x - 1] +
                 2 * (image[y][x + 1] - image[y][x - 1]) + image[y + 1][x + 1] -
                 image[y + 1][x - 1];
  for (int y = 1; y < height - 1; y++)
    for (int x = 1; x < width - 1; x++)
      gy[y][x] = image[y + 1][x - 1] - image[y - 1][x - 1] +
                 2 * (image[y + 1][x] - image[y - 1][x]) + image[y + 1][x + 1] -
                 image[y - 1][x + 1];
  for (int y = 2; y < height - 2; y++)
    for (int x = 2; x < width - 2; x++) {
      float xx = 0, xy = 0, yy = 0;
      for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
          xx += gx[y + dy][x + dx] * gx[y + dy][x + dx];
          xy += gx[y + dy][x + dx] * gy[y + dy][x + dx];
          yy += gy[y + dy][x + dx] * gy[y + dy][x + dx];
        }
      response[y][x] = xx * yy - xy * xy - 0.04f * (xx + yy) * (xx + yy);
    }
}
