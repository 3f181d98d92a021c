#pragma once

// What the user is told about the original and its inputs, with the flags that would help.

#include "jit/code/builder.h"
#include "jit/verify/baseline.h"

namespace tunectl::jit {

InputError failureOfOriginal(const Builder& builder, const RunFailure& failure);

/// Throws InputError where no rewritten statement could run on these inputs.
void requireCoverage(const Builder& builder, const Baseline& baseline);

/// Where the inputs weaken the checks or distort the times. Each is UTF-8.
std::vector<std::string> warningsAbout(const Builder& builder, const Baseline& baseline);

}  // namespace tunectl::jit
