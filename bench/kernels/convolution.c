// A 3 x 3 convolution layer with bias and rectifier, channels first.

// tune: size(outputs=96, inputs=96, height=96, width=96)
void convolution(int outputs, int inputs, int height, int width,
                 float out[restrict outputs][height][width],
                 const float in[restrict inputs][height + 2][width + 2],
                 const float weights[restrict outputs][inputs][3][3],
                 const float bias[restrict outputs]) {
  for (int o = 0; o < outputs; o++)
    for (int y = 0; y < height; y++)
      for (int x = 0; x < width; x++) {
        float sum = bias[o];
        for (int c = 0; c < inputs; c++)
          for (int dy = 0; dy < 3; dy++)
            for (int dx = 0; dx < 3; dx++) sum += weights[o][c][dy][dx] * in[c][y + dy][x + dx];
        out[o][y][x] = sum > 0 ? sum : 0;
      }
}
