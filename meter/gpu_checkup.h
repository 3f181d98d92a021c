#pragma once

#include <string>
#include <vector>

#include "proto/objective.h"

namespace tunectl::meter {

struct GpuCheckup {
  Findings findings;
  std::optional<v1::Gpu> gpu;  ///< Where jobs can use it.
  bool isConfined = false;     ///< Whether its driver starts in a confined process.
  std::vector<std::string> driverFolders;
  std::vector<std::string> nvrtcFolders;
};

/// Starts the GPU in a runner, as a trial would. Where that fails under confinement and
/// `mayBeUnconfined`, tries without.
GpuCheckup checkGpu(bool isConfined, bool mayBeUnconfined);

}  // namespace tunectl::meter
