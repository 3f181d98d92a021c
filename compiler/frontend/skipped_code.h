#pragma once

#include "compiler/frontend/build_checks.h"
#include "compiler/frontend/reach.h"

namespace tunectl::frontend {

/// Whether a run of skipped tokens is more than whole statements that run and go on.
bool steersControl(std::span<const RawToken> run);

/// Requires those lines outside the site to stay skipped that would give it another meaning: other
/// declarations of its names, other control flow around it, and attributes and pragmas that tuned
/// code would not carry. Other skipped lines are free, so that a debugging build stays tuned.
void checkSkippedCode(BuildChecks& checks, const Reach& reach);

}  // namespace tunectl::frontend
