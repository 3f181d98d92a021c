#pragma once

#include "compiler/ir/stmt.h"

namespace tunectl::codegen {

/// The code with its branches on data turned into choices between values, if that makes it
/// straight; otherwise the code as it is. Only an element that is accessed whichever way a branch
/// goes is ever stored back unchanged.
ir::Block withoutBranches(const ir::Block& code);

}  // namespace tunectl::codegen
