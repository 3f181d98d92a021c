#pragma once

#include "compiler/codegen/nest.h"

namespace tunectl::codegen {

struct Outlined {
  std::string name;
  std::vector<ir::Expr> parameters;  ///< Variables; those that name arrays stand for pointers.
  ir::Block body;
};

/// Replaces each Outlined statement by a call, and returns the functions. Their names start with
/// the prefix.
std::vector<Outlined> outline(ir::Block& code, const Storage& storage, const std::string& prefix);

}  // namespace tunectl::codegen
