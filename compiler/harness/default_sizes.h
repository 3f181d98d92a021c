#pragma once

// Values for the sizes that neither the user nor the code gives.

#include <map>
#include <string>

#include "compiler/harness/inputs.h"
#include "compiler/harness/sizes.h"

namespace tunectl::harness {

/// A size that nobody gave a value.
struct OpenSize {
  bool inExtent = false;    ///< An array's declaration names it.
  bool boundsLoop = false;  ///< Some loop depends on it, inside a region or outside.
  int64_t largest = INT32_MAX;
};

struct ChosenSize {
  int64_t value;
  std::string origin;
};

/// Values for the open sizes: as large as arrays of fixed extents allow, or else such that the data
/// exceed the caches and the kernel runs for about 0.1 s. The choice is the same on every machine.
std::map<std::string, ChosenSize> chooseSizes(const ir::Kernel& kernel, const Inputs& inputs,
                                              const WorkEstimate& work, const ir::Sizes& known,
                                              const std::map<std::string, OpenSize>& open);

}  // namespace tunectl::harness
