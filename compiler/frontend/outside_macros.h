#pragma once

#include "compiler/frontend/build_checks.h"
#include "compiler/frontend/reach.h"

namespace tunectl::frontend {

/// The macros in the rest of the site's function may expand to anything in another build. Requires
/// them to leave alone what the translation assumed of that rest: that it does not read a local
/// again, or change one, or hide a name.
void checkOutsideMacros(BuildChecks& checks, const Reach& reach);

}  // namespace tunectl::frontend
