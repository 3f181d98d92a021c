// kernels/distances.c over flat vectors, with an algorithm of the library.

#include <functional>
#include <numeric>
#include <vector>

// tune: size(points=8000, centres=256, features=128)
void distances(int points, int centres, int features, std::vector<float>& out,
               const std::vector<float>& point, const std::vector<float>& centre) {
  for (int p = 0; p < points; p++)
    for (int c = 0; c < centres; c++) {
      const auto first = point.begin() + p * features;
      out[p * centres + c] = std::inner_product(
          first, first + features, centre.begin() + c * features, 0.0f, std::plus<float>(),
          [](float a, float b) { return (a - b) * (a - b); });
    }
}
