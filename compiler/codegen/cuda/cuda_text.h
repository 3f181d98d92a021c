#pragma once

#include "compiler/codegen/cuda/kernel.h"

namespace tunectl::codegen {

/// CUDA C++ for the kernels, which needs no header. Each takes, before its own parameters, two
/// integers to report in: that `fmax` or `fmin` met zeros of both signs, unless rounding is
/// relaxed, and that `sqrt` met a negative number.
std::string cudaTextOf(const std::vector<Kernel>& kernels, const Storage& storage, bool isFused,
                       bool isRelaxed);

}  // namespace tunectl::codegen
