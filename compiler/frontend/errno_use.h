#pragma once

#include "compiler/frontend/program.h"
#include "compiler/ir/kernel.h"

namespace tunectl::frontend {

/// Where the site's function or one that it calls uses `errno`, throws Refusal unless the region's
/// calls of libm leave the same value there in any order.
void requireSameErrno(Program& program, const Site& site, const ir::Region& region);

}  // namespace tunectl::frontend
