#pragma once

#include <functional>

#include "proto/kernel.pb.h"

namespace tunectl::meter {

/// The first GPU that the driver shows. This starts the driver, which no later fork can then use.
/// Throws SystemError.
v1::Gpu describeGpu();

/// Reads its energy counter, in millijoules. Throws Unmeasurable.
std::function<uint64_t()> energyCounterOf(const v1::Gpu& gpu);

/// That counter moves about every 100 ms.
inline constexpr double kGpuWindowSeconds = 1;

}  // namespace tunectl::meter
