#pragma once

#include "compiler/transform/steps.h"

namespace tunectl::transform {

inline constexpr int64_t kLargestMemory = int64_t{1} << 40;

/// Of `65536` or `64K`. Throws Misfit.
int64_t bytesIn(const Sum& memory);

/// As `local` names it: `S0.2` is the second element of its array that S0 names.
std::string nameOfElement(const model::Scop& scop, const model::Use& use);

}  // namespace tunectl::transform
