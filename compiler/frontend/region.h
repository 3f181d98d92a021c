#pragma once

#include "compiler/frontend/program.h"
#include "compiler/ir/kernel.h"

namespace tunectl::frontend {

/// Throws Refusal.
ir::Region translateSite(Program& program, const Site& site);

}  // namespace tunectl::frontend
