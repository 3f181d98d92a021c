#pragma once

#include "proto/kernel.pb.h"

namespace tunectl::jit {

/// This machine, as far as the process may use it. Throws SystemError.
v1::Machine describeMachine();

}  // namespace tunectl::jit
