// Scaled dot products of every query with every key, for each head of an attention layer.

// tune: size(heads=12, length=768, width=64)
void attention_scores(int heads, int length, int width, float scale, float* restrict scores,
                      const float* restrict queries, const float* restrict keys) {
  for (int h = 0; h < heads; h++)
    for (int i = 0; i < length; i++)
      for (int j = 0; j < length; j++) {
        float dot = 0;
        for (int d = 0; d < width; d++)
          dot += queries[(h * length + i) * width + d] * keys[(h * length + j) * width + d];
        scores[(h * length + i) * length + j] = scale * dot;
      }
}
