#pragma once

#include "compiler/codegen/c/region_function.h"

namespace tunectl::codegen {

/// The back end for a plan with kernels: C that holds their PTX, and drives the GPU. Numbers its
/// nests from `firstNest`.
RegionFunctions printRegionForDevice(Context& context, int firstNest);

}  // namespace tunectl::codegen
