#pragma once

#include "compiler/codegen/nest/nest.h"

namespace tunectl::codegen {

/// Code that each of a team of threads runs; 0 leaves their number to OpenMP. It becomes a function
/// of ours, since the one that Clang would make lacks the instruction set of the loops around it.
ir::Stmt asTeam(ir::Block body, int threads);

struct Outlined {
  std::string name;                  ///< The Variable by which the code calls it.
  std::vector<ir::Expr> parameters;  ///< Variables; those that name arrays stand for pointers.
  ir::Block body;
};

/// Replaces each Outlined statement by a call, and returns the functions, callees first.
std::vector<Outlined> outline(ir::Block& code, const Storage& storage);

/// Adds the variables that the strides of these arrays need.
std::set<std::string> withStrides(std::set<std::string> names, const Storage& storage);

}  // namespace tunectl::codegen
