#pragma once

#include <set>

#include "compiler/ir/stmt.h"

namespace tunectl::codegen {

/// The code with its branches on data turned into choices between values, if that makes it
/// straight; otherwise the code as it is. Only an element that is accessed whichever way a branch
/// goes is ever stored back unchanged.
ir::Block withoutBranches(const ir::Block& code);

/// The arrays into which `straightened` may store an unchanged element where the source stores
/// nothing: because it has lost the branches of `code`, or a fold has taken the place of one.
std::set<std::string> arraysWithIdleStores(const ir::Block& code, const ir::Block& straightened);

}  // namespace tunectl::codegen
