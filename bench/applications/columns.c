// Implicit vertical diffusion: a tridiagonal system in each column of an ocean model.

// tune: size(count=60000, levels=72)
void columns(int count, int levels, double* tracer, const double* diffusivity) {
  double upper[levels], right[levels];
  for (int n = 0; n < count; n++) {
    double* t = tracer + n * levels;
    const double* d = diffusivity + n * levels;
    upper[0] = -d[0] / (1 + d[0]);
    right[0] = t[0] / (1 + d[0]);
    for (int k = 1; k < levels; k++) {
      double pivot = 1 + d[k - 1] + d[k] + d[k - 1] * upper[k - 1];
      upper[k] = -d[k] / pivot;
      right[k] = (t[k] + d[k - 1] * right[k - 1]) / pivot;
    }
    t[levels - 1] = right[levels - 1];
    for (int k = levels - 2; k >= 0; k--) t[k] = right[k] - upper[k] * t[k + 1];
  }
}
