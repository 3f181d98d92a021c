// The acoustic wave equation in three dimensions, to eighth order in space, in a varying medium.

#define AT(z, y, x) (((z) * ny + (y)) * nx + (x))

// tune: size(steps=8, nx=224, ny=200, nz=200)
void seismic(int steps, int nx, int ny, int nz, float* now, float* before, const float* medium) {
  const float c[5] = {-0.2847f, 0.16f, -0.02f, 0.00254f, -0.000179f};
  for (int t = 0; t < steps; t++) {
    for (int z = 4; z < nz - 4; z++) {
      for (int y = 4; y < ny - 4; y++) {
        for (int x = 4; x < nx - 4; x++) {
          float laplacian = 3 * c[0] * now[AT(z, y, x)];
          for (int r = 1; r <= 4; r++) {
            laplacian +=
                c[r] * (now[AT(z, y, x + r)] + now[AT(z, y, x - r)] + now[AT(z, y + r, x)] +
                        now[AT(z, y - r, x)] + now[AT(z + r, y, x)] + now[AT(z - r, y, x)]);
          }
          before[AT(z, y, x)] =
              2 * now[AT(z, y, x)] - before[AT(z, y, x)] + medium[AT(z, y, x)] * laplacian;
        }
      }
    }
    float* spare = now;
    now = before;
    before = spare;
  }
}
