#pragma once

#include "compiler/codegen/c/demands.h"
#include "compiler/codegen/c/parameters.h"

namespace tunectl::codegen {

struct LoopFunctions {
  std::string definitions;
  std::string call;  ///< Statements, for a function in which the parameters have the same names.
};

/// The loops as C functions. Where the bits depend on whether the build fuses multiply-adds, there
/// is a version for each case, and the call chooses.
LoopFunctions loopFunctionsOf(Context& context, const Loops& loops, const Demands& demands,
                              const Parameters& parameters);

}  // namespace tunectl::codegen
