#pragma once

#include "jit/run/race.h"

namespace tunectl::jit {

/// Runs the object for a moment to find the loop in which it spends most time, and simulates that.
/// Nothing where there is no such loop, or LLVM has no model of this processor.
std::optional<v1::LoopEstimate> explain(const Track& track, const Object& object);

}  // namespace tunectl::jit
