#pragma once

#include <string>
#include <vector>

namespace tunectl::codegen {

/// Tuned code from other releases may share a file with ours, so a name never changes its meaning.
struct Macro {
  std::string name;
  std::string definition;  ///< Whole lines. It may use the macros that stand before it.
};

/// What a build may define for itself: tracing, timing, and the transfers of `offload`.
std::vector<Macro> hookMacros();
/// Index arithmetic, and advice to compilers.
std::vector<Macro> loopMacros();
/// What the build and the processor allow, and the state of the floating-point unit.
std::vector<Macro> buildMacros();
/// Operations on values that C has no operator for.
std::vector<Macro> valueMacros();

}  // namespace tunectl::codegen
