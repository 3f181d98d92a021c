#pragma once

#include "compiler/model/plan.h"

namespace tunectl::analysis {

/// About how many bytes a plan loads into caches of these sizes, in whole lines and with least
/// recently used replacement. It holds for any order, and proves nothing.
std::vector<double> estimateTraffic(const model::Plan& plan, const ir::Sizes& values,
                                    const std::vector<int64_t>& cacheBytes);

}  // namespace tunectl::analysis
