#pragma once

#include "compiler/codegen/cuda/kernel.h"

namespace tunectl::codegen {

/// CUDA C++ for the kernels, which needs no header. Each takes, before its own parameters, two
/// integers to report in: that it met a case whose result only the host knows, and that `sqrt`
/// met a negative number.
std::string cudaTextOf(const std::vector<Kernel>& kernels, const Storage& storage, bool isFused,
                       bool isRelaxed);

}  // namespace tunectl::codegen
