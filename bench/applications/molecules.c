// Lennard-Jones forces within a cut-off, in a periodic box of side 2.

struct atom {
  double position[3], force[3];
};

// tune: size(count=4000)
void molecules(int count, struct atom* atoms) {
  for (int i = 0; i < count; i++) {
    double force[3] = {0, 0, 0};
    for (int j = 0; j < count; j++) {
      if (j == i) continue;
      double gap[3], square = 0;
      for (int d = 0; d < 3; d++) {
        gap[d] = atoms[i].position[d] - atoms[j].position[d];
        if (gap[d] > 1) gap[d] -= 2;
        if (gap[d] < -1) gap[d] += 2;
        square += gap[d] * gap[d];
      }
      if (square < 0.36) {
        double inverse = 1 / square;
        double sixth = inverse * inverse * inverse;
        for (int d = 0; d < 3; d++) force[d] += 48 * inverse * sixth * (sixth - 0.5) * gap[d];
      }
    }
    for (int d = 0; d < 3; d++) atoms[i].force[d] = force[d];
  }
}
