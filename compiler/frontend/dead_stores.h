#pragma once

#include <set>

#include "compiler/frontend/body.h"

namespace tunectl::frontend {

using Names = std::set<std::string>;

/// Removes the stores to scalars that nothing needs, and the control flow that this leaves empty.
/// Takes the scalars that are read after the body, and returns those whose earlier value matters.
Names removeDeadStores(Body& body, const Names& liveAfter);

}  // namespace tunectl::frontend
