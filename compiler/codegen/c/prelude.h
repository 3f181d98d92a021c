#pragma once

#include "compiler/host/binding.h"
#include "compiler/host/tuned_code.h"

namespace tunectl::codegen {

/// Tuned code from other releases may share a file with ours, so a name never changes its meaning.
struct Macro {
  std::string definition;  ///< Whole lines. It may use the macros that stand before it.
  std::string name = firstDefinedBy(definition);

  static std::string firstDefinedBy(std::string_view text);
};

/// What a build may define for itself: tracing, timing, and the transfers of `offload`.
std::vector<Macro> hookMacros();
/// Index arithmetic, and advice to compilers.
std::vector<Macro> loopMacros();
/// What the build and the processor allow, and the state of the floating-point unit.
std::vector<Macro> buildMacros();
/// Operations on values that C has no operator for.
std::vector<Macro> valueMacros();

/// Loads and stores of some lanes, or past the caches.
std::vector<Macro> memoryMacros();
/// The maths library, in lanes.
std::vector<Macro> callMacros();
/// The macro among those for a function in registers such as `PD256`; empty if there is none.
std::string vectorFunctionFor(const std::string& function, const std::string& registers);
/// OpenMP's threads.
std::vector<Macro> teamMacros();

/// What drives a GPU.
std::vector<Macro> driverMacros();

/// Puts the functions of a kernel's regions behind the macros that they and the wrappers use.
/// Every macro is defined only if it is not yet, so that a file can hold several tuned functions.
std::string withPrelude(const std::string& functions,
                        const std::vector<host::TunedCode::Wrapper>& wrappers,
                        host::Language language);

/// `int NAME(long *spans, long count)`, which tells whether any two spans of memory conflict. Each
/// is four numbers: its start, its end, twice its owner plus 1 if it is written, and its row. Those
/// with one owner and row never conflict.
std::string overlapFunction(const std::string& name, const char* linkage);

}  // namespace tunectl::codegen
