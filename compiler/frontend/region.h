#pragma once

#include "compiler/frontend/facts/program.h"
#include "compiler/host/binding.h"

namespace tunectl::frontend {

struct BoundRegion {
  ir::Region region;
  host::CallSite site;
};

/// Throws Refusal.
BoundRegion translateSite(Program& program, const Site& site);

}  // namespace tunectl::frontend
