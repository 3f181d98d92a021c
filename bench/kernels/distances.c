// Squared distances from every point to every centre, the costly step of k-means.

// tune: size(points=8000, centres=256, features=128)
void distances(int points, int centres, int features, float out[restrict points][centres],
               const float point[restrict points][features],
               const float centre[restrict centres][features]) {
  for (int p = 0; p < points; p++)
    for (int c = 0; c < centres; c++) {
      float sum = 0;
      for (int f = 0; f < features; f++) {
        const float gap = point[p][f] - centre[c][f];
        sum += gap * gap;
      }
      out[p][c] = sum;
    }
}
