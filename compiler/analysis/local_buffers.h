#pragma once

#include "compiler/model/offload.h"

namespace tunectl::analysis {

/// Gives a site its buffers, from the regions of its tiles: what each holds, for how long, and what
/// is copied. Returns why there can be none, if so. Accesses must be regular.
std::optional<std::string> planBuffers(const model::Plan& plan, bool overlapsCopies,
                                       model::OffloadSite& site);

/// { x -> x, one later in its last dimension }
isl::map nextIteration(int depth);

}  // namespace tunectl::analysis
