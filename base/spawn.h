#pragma once

#include <sys/types.h>

#include <array>

#include "base/process.h"

namespace tunectl {

enum class Lifetime { EndsWithParent, Independent };

/// The system calls behind base/process.h. `streams` become the child's descriptors 0, 1 and 2.
pid_t spawn(const ProcessOptions& options, const std::array<int, 3>& streams, Lifetime lifetime);

}  // namespace tunectl
