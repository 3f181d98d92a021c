#pragma once

#include "jit/data/reduction.h"
#include "jit/verify/baseline.h"

namespace tunectl::jit {

/// The full run comes last, and may take this many times the limit on those that come first.
inline constexpr double kFullRunAllowance = 10;

/// At the full sizes if the original ends soon there, and else at reduced ones if some will do.
/// Throws RunFailure, also where the full run would take longer than its allowance.
std::unique_ptr<Baseline> establishQuickly(BaselineMaker& baselines, Reduction& reduction,
                                           double limitSeconds);

}  // namespace tunectl::jit
