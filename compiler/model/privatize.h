#pragma once

#include "compiler/ir/kernel.h"

namespace tunectl::model {

/// Gives each scalar a copy of its own in every iteration that starts its value afresh, so that
/// only the flow of values orders statements, and not the reuse of a variable.
///
/// A scalar that lives within a run of consecutive statements becomes a local, and they become one
/// statement. Any other becomes a temporary array indexed by the iterators, which code generation
/// contracts again as far as the final order allows.
ir::Region privatizeScalars(ir::Region region);

}  // namespace tunectl::model
