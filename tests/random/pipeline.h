#pragma once

#include "tests/random/nest.h"

namespace tunectl::random {

/// Sweeps in a chain, through work arrays that the function allocates itself. Rows may wrap around
/// or be clamped, and time steps may leave a residual. In C only.
Nest randomPipeline(uint64_t seed);

}  // namespace tunectl::random
