#pragma once

#include <string>
#include <vector>

#include "compiler/harness/assignment.h"
#include "compiler/harness/inputs.h"

namespace tunectl::v1 {
class KernelSpec;
}
namespace tunectl::host {
struct BoundKernel;
}
namespace tunectl::frontend {
class Unit;
}

namespace tunectl::harness {

/// Each entry is `void NAME(void *const *buffers)`, where `buffers[i]` is the address of buffer i.
inline constexpr const char* kKernelEntry = "tunectl_call_kernel";
inline constexpr const char* kInitEntry = "tunectl_call_init";

// Each is `void NAME(void *memory, size_t bytes)`, and acts only in a call that is checked.
inline constexpr const char* kNoteHook = "tunectl_hook_note";  ///< It is a result.
/// The allocated blocks that it leads to are results.
inline constexpr const char* kNoteBlocksHook = "tunectl_hook_note_blocks";
inline constexpr const char* kClearHook = "tunectl_hook_clear";

struct Insertion {
  size_t offset;  ///< In the main file, without tunectl's additions.
  std::string text;
};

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

/// See compiler/harness/insertions.cc. In the order of the text; none for most kernels.
std::vector<Insertion> insertionsFor(const frontend::Unit& unit, const host::BoundKernel& bound,
                                     const v1::KernelSpec& spec);

/// Whether the function, or one that it calls, has an OpenMP pragma or calls that library.
bool usesOpenMp(const frontend::Unit& unit, const std::string& function);

}  // namespace tunectl::harness
