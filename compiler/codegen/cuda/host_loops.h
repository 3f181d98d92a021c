#pragma once

// The host's side of a plan for a GPU: its loops launch kernels, and move a buffer only when the
// other side is about to use it.

#include "compiler/codegen/cuda/kernel.h"
#include "compiler/codegen/loops/loops.h"

namespace tunectl::codegen {

// Variables that the loops name, and the back end provides.
inline constexpr const char* kRun = "gpu#";
inline constexpr const char* kPtx = "ptx#function";

struct DeviceLoops {
  Loops host;
  std::vector<Kernel> kernels;
};

/// As `loopsOf`. In the loops, buffer 0 is for the kernels' reports, and those of
/// `storage.onDevice` follow: first all that the host names.
DeviceLoops deviceLoopsOf(const Plan& plan, int firstNest, Storage& storage);

std::string toString(const DeviceLoops& loops, const Storage& storage);

}  // namespace tunectl::codegen
