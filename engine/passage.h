#pragma once

// A function that reads files or calls other files, as `main` does, cannot be called alone. Its
// hot loops are then run as a function of their own, whose parameters are the variables that they
// use. That text is only for trials and captures: what is stored goes around the same loops where
// they stand.

#include <vector>

#include "compiler/frontend/facts/program.h"
#include "compiler/host/binding.h"

namespace tunectl::engine {

/// Statements of one block, from one region to another, less those that cannot run alone.
struct Passage {
  std::vector<const clang::Stmt*> statements;
  std::vector<int> regions;  ///< The wanted ones that it holds, in the order that they were given.
  bool isInBlock = true;     ///< Otherwise it is the only statement of a branch or a loop.
};

/// Whether all that the function calls outside its regions is plain computation in this file.
bool canBeCalledAlone(frontend::Program& program, const clang::FunctionDecl& function,
                      const host::Binding& binding);

/// The one that holds the first of the regions, and as many others as can be.
Passage passageAround(frontend::Program& program, const clang::FunctionDecl& function,
                      const host::Binding& binding, const std::vector<int>& regions);

}  // namespace tunectl::engine
