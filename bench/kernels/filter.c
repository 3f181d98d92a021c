// A long finite impulse response filter.

// tune: size(samples=1000000, taps=256)
void filter(int samples, int taps, float* restrict out, const float* restrict in,
            const float* restrict coefficients) {
  for (int i = 0; i < samples; i++) {
    float sum = 0;
    for (int k = 0; k < taps; k++) sum += coefficients[k] * in[i + k];
    out[i] = sum;
  }
}
