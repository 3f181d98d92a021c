// Steps of a lattice-Boltzmann fluid with nine speeds, on a periodic grid with obstacles.

typedef struct {
  float speed[9];
} Cell;

static const int kEast[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
static const int kNorth[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
static const int kOpposite[9] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
static const float kWeight[9] = {4.f / 9,  1.f / 9,  1.f / 9,  1.f / 9, 1.f / 9,
                                 1.f / 36, 1.f / 36, 1.f / 36, 1.f / 36};

// tune: size(steps=10, nx=700, ny=500)
void lattice(int steps, int nx, int ny, Cell* cells, Cell* moved, const unsigned char* solid) {
  for (int step = 0; step < steps; step++) {
    for (int y = 0; y < ny; y++)
      for (int x = 0; x < nx; x++)
        for (int k = 0; k < 9; k++) {
          int from_x = (x - kEast[k] + nx) % nx;
          int from_y = (y - kNorth[k] + ny) % ny;
          moved[y * nx + x].speed[k] = cells[from_y * nx + from_x].speed[k];
        }
    for (int i = 0; i < nx * ny; i++) {
      if (solid[i] & 1) {
        for (int k = 0; k < 9; k++) cells[i].speed[k] = moved[i].speed[kOpposite[k]];
        continue;
      }
      float density = 0, u = 0, v = 0;
      for (int k = 0; k < 9; k++) {
        density += moved[i].speed[k];
        u += kEast[k] * moved[i].speed[k];
        v += kNorth[k] * moved[i].speed[k];
      }
      u /= density;
      v /= density;
      for (int k = 0; k < 9; k++) {
        float along = kEast[k] * u + kNorth[k] * v;
        float balance =
            kWeight[k] * density * (1 + 3 * along + 4.5f * along * along - 1.5f * (u * u + v * v));
        cells[i].speed[k] = moved[i].speed[k] + 0.8f * (balance - moved[i].speed[k]);
      }
    }
  }
}
