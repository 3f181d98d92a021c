#pragma once

#include "compiler/analysis/formula.h"

namespace tunectl::analysis {

/// About how many bytes a plan loads into caches of these sizes, in whole lines and with least
/// recently used replacement. It holds for any order, and proves nothing.
std::vector<double> estimateTraffic(const Plan& plan, const Sizes& values,
                                    const std::vector<int64_t>& cacheBytes);

}  // namespace tunectl::analysis
