#pragma once

#include <set>

#include "compiler/frontend/values/body.h"

namespace tunectl::frontend {

using Names = std::set<std::string>;

/// What becomes of a loop on data that stores nothing that is needed.
enum class IdleLoops : uint8_t { Stay, Go };

/// Removes the stores to scalars that nothing needs, and the control flow that this leaves empty.
/// Takes the scalars that are read after the body, and returns those whose earlier value matters.
Names removeDeadStores(Body& body, const Names& liveAfter, IdleLoops idle = IdleLoops::Stay);

}  // namespace tunectl::frontend
