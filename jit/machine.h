#pragma once

#include <vector>

#include "proto/kernel.pb.h"

namespace tunectl::jit {

/// This machine, as far as the process may use it. Throws SystemError.
v1::Machine describeMachine();

/// The operating system's number for one allowed CPU of each core.
std::vector<int> oneCpuPerCore();

}  // namespace tunectl::jit
