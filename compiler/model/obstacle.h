#pragma once

#include <optional>

#include "compiler/ir/kernel.h"

namespace tunectl::model {

/// Why the guard could not tell beforehand which elements the region reaches through data. A
/// smaller region may have no such cause.
std::optional<Diagnostic> obstacleToInspecting(const ir::Region& region);

}  // namespace tunectl::model
