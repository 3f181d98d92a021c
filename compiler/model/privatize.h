#pragma once

#include "compiler/model/scop.h"

namespace tunectl::model {

/// Gives each scalar a copy of its own in every iteration that starts its value afresh, so that
/// only the flow of values orders statements, and not the reuse of a variable.
///
/// A scalar that lives within a run of consecutive statements becomes a local, and they become one
/// statement. Any other becomes a temporary array indexed by the iterators, which code generation
/// contracts again as far as the final order allows.
ir::Region privatizeScalars(ir::Region region);

/// Makes one statement of each run in which all but the first are marked.
void mergeRuns(std::vector<ir::Control>& body, const std::vector<bool>& joinsPrevious);

}  // namespace tunectl::model
