#pragma once

#include "jit/workload.h"

namespace tunectl::jit {

/// For `--fp relaxed`. Gives each floating-point number in a part of the arena its expected value,
/// where it is within the subject's tolerance, so that comparing bits finds only what matters.
///
/// Returns the largest error that it absorbed. An error is relative to the expected value, or to
/// the mean magnitude of those in the part if that is larger, since a sum may cancel.
double absorbRounding(const Workload& workload, int buffer, Window part, const char* expected);

}  // namespace tunectl::jit
