#pragma once

namespace tunectl {

/// The 97.5th percentile of Student's t. From three degrees on, its series is within 1%.
inline double studentQuantile(double degrees) {
  if (degrees < 3) return degrees < 2 ? 12.706 : 4.303;
  return 1.96 + (2.372 + (2.823 + 2.556 / degrees) / degrees) / degrees;
}

}  // namespace tunectl
