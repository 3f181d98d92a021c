#pragma once

#include <string>

namespace tunectl::codegen {

/// PTX for the oldest GPUs that this machine's NVRTC knows, which a driver compiles for any later
/// one. Throws InputError where there is no NVRTC.
std::string ptxOf(const std::string& cudaText, bool mayFuse);

}  // namespace tunectl::codegen
