// Accelerations of bodies under softened gravity, pair by pair.
#include <math.h>

// tune: size(n=8000)
void gravity(int n, float* restrict ax, float* restrict ay, float* restrict az,
             const float* restrict x, const float* restrict y, const float* restrict z,
             const float* restrict mass) {
  for (int i = 0; i < n; i++) {
    float sx = 0, sy = 0, sz = 0;
    for (int j = 0; j < n; j++) {
      const float dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
      const float square = dx * dx + dy * dy + dz * dz + 1e-4f;
      const float pull = mass[j] / (square * sqrtf(square));
      sx += dx * pull;
      sy += dy * pull;
      sz += dz * pull;
    }
    ax[i] = sx;
    ay[i] = sy;
    az[i] = sz;
  }
}
