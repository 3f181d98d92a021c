#pragma once

#include "meter/sysfs.h"
#include "proto/objective.h"

namespace tunectl::meter {

/// What disturbs measurements here, each with the command that mends it. `load` is the mean number
/// of running threads over the last minute.
Findings findNoise(const Sysfs& sysfs, double load);

/// This machine's metrics and noise, as they are now.
v1::Checkup checkUp();

}  // namespace tunectl::meter
