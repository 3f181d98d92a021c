// kernels/wave.c as a method, whose loop bodies are lambdas.

#include "view.h"

struct Acoustics {
  Square<float> p, u, v;
  float c;

  void wave(int steps);
};

// tune: size(steps=40, n=2400)
void Acoustics::wave(int steps) {
  for (int t = 0; t < steps; t++) {
    forEach(0, p.size() - 1, [&](int i, int j) {
      u(i, j) -= c * (p(i, j + 1) - p(i, j));
      v(i, j) -= c * (p(i + 1, j) - p(i, j));
    });
    forEach(1, p.size() - 1,
            [&](int i, int j) { p(i, j) -= c * (u(i, j) - u(i, j - 1) + v(i, j) - v(i - 1, j)); });
  }
}
