#include "jit/rounding.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace tunectl::jit {

double absorbRounding(const Workload& workload, int buffer, Window part, const char* expected) {
  char* actual = workload.arena();
  if (std::memcmp(actual + part.low, expected + part.low, part.size()) == 0) return 0;

  double sum = 0;
  double count = 0;
  workload.forEachFloat(buffer, part, [&](auto number, int64_t place) {
    std::memcpy(&number, expected + place, sizeof number);
    if (!std::isfinite(number)) return;
    sum += std::abs(static_cast<double>(number));
    ++count;
  });
  const double scale = sum / std::max(count, 1.0);
  const double tolerance = workload.subject().tolerance;

  double largest = 0;
  workload.forEachFloat(buffer, part, [&](auto wanted, int64_t place) {
    auto found = wanted;
    std::memcpy(&wanted, expected + place, sizeof wanted);
    std::memcpy(&found, actual + place, sizeof found);
    const double size = std::max(std::abs(static_cast<double>(wanted)), scale);
    const double error = found == wanted ? 0 : std::abs(static_cast<double>(found - wanted)) / size;
    if (!(error <= tolerance)) return;
    largest = std::max(largest, error);
    std::memcpy(actual + place, expected + place, sizeof wanted);
  });
  return largest;
}

}  // namespace tunectl::jit
