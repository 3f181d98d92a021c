#pragma once

#include "compiler/codegen/nest/nest.h"

namespace tunectl::codegen {

/// Where a `continue` or a `return` leaves some arms of a branch, each of the others has a copy of
/// what follows. Lanes go through all arms, so this puts one copy after the branch.
Block withTailsShared(const Block& code);

}  // namespace tunectl::codegen
