// A step of upwind advection with a slope limiter, made of helpers that share work arrays.

#include <math.h>

static double minmod(double a, double b) {
  if (a * b <= 0) return 0;
  return fabs(a) < fabs(b) ? a : b;
}

static void find_slopes(int nx, int ny, const double* q, double* slope) {
  for (int j = 0; j < ny; j++)
    for (int i = 1; i < nx - 1; i++)
      slope[j * nx + i] =
          minmod(q[j * nx + i] - q[j * nx + i - 1], q[j * nx + i + 1] - q[j * nx + i]);
}

static void find_fluxes(int nx, int ny, double ratio, const double* q, const double* slope,
                        const double* u, double* flux) {
  for (int j = 0; j < ny; j++) {
    for (int i = 2; i < nx - 1; i++) {
      int at = j * nx + i;
      if (u[at] > 0) {
        flux[at] = u[at] * (q[at - 1] + 0.5 * (1 - ratio * u[at]) * slope[at - 1]);
      } else {
        flux[at] = u[at] * (q[at] - 0.5 * (1 + ratio * u[at]) * slope[at]);
      }
    }
  }
}

static void update(int nx, int ny, double ratio, const double* flux, double* q) {
  for (int j = 0; j < ny; j++)
    for (int i = 2; i < nx - 2; i++)
      q[j * nx + i] -= ratio * (flux[j * nx + i + 1] - flux[j * nx + i]);
}

// tune: size(steps=12, nx=1600, ny=1200)
void advection(int steps, int nx, int ny, double* q, const double* u, double* slope, double* flux) {
  const double ratio = 0.1;
  for (int step = 0; step < steps; step++) {
    find_slopes(nx, ny, q, slope);
    find_fluxes(nx, ny, ratio, q, slope, u, flux);
    update(nx, ny, ratio, flux, q);
  }
}
