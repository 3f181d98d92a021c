// Red-black over-relaxation of Poisson's equation.

// tune: size(sweeps=20, rows=1800, columns=1800)
void red_black(int sweeps, int rows, int columns, double omega, double* u, const double* f) {
  for (int sweep = 0; sweep < sweeps; sweep++) {
    for (int colour = 0; colour < 2; colour++) {
      for (int i = 1; i < rows - 1; i++) {
        for (int j = 1 + (i + colour) % 2; j < columns - 1; j += 2) {
          int at = i * columns + j;
          double mean = 0.25 * (u[at - 1] + u[at + 1] + u[at - columns] + u[at + columns] - f[at]);
          u[at] += omega * (mean - u[at]);
        }
      }
    }
  }
}
