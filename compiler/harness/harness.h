#pragma once

#include <string>
#include <vector>

#include "compiler/harness/assignment.h"
#include "compiler/harness/inputs.h"

namespace tunectl::v1 {
class KernelSpec;
}
namespace tunectl::frontend {
class Unit;
}

namespace tunectl::harness {

/// Each entry is `void NAME(void *const *buffers)`, where `buffers[i]` is the address of buffer i.
inline constexpr const char* kKernelEntry = "tunectl_call_kernel";
inline constexpr const char* kInitEntry = "tunectl_call_init";

/// What it takes to call a kernel from outside its file.
struct Harness {
  Inputs inputs;
  std::string kernelEntry;  ///< C to append to the kernel's file.
  std::string initEntry;    ///< C to append to the initialiser's file; empty if there is none.
  /// The file's functions that look like initialisers for this kernel.
  std::vector<std::string> possibleInitialisers;
};

/// `unit` is the parse of `spec.source`. Throws InputError where the initialiser is missing or its
/// parameters cannot be matched.
Harness makeHarness(const frontend::Unit& unit, const v1::KernelSpec& spec);

}  // namespace tunectl::harness
