// Forms beams from an array of antennas, and adds up the power in each.

typedef struct {
  float re, im;
} Complex;

// tune: size(count=64, antennas=96, samples=8192)
void beams(int count, int antennas, int samples, const Complex* weights, const Complex* signal,
           float* power) {
  for (int b = 0; b < count; b++) {
    for (int s = 0; s < samples; s++) {
      Complex sum = {0, 0};
      for (int a = 0; a < antennas; a++) {
        Complex w = weights[b * antennas + a];
        Complex x = signal[a * samples + s];
        sum.re += w.re * x.re - w.im * x.im;
        sum.im += w.re * x.im + w.im * x.re;
      }
      power[b * samples + s] = sum.re * sum.re + sum.im * sum.im;
    }
  }
}
