#pragma once

#include "compiler/frontend/facts/site.h"
#include "compiler/host/binding.h"

namespace tunectl::frontend {

struct BoundRegion {
  ir::Region region;
  host::CallSite site;
  llvm::SetVector<const FunctionDecl*> helpers;  ///< That it takes in, directly or not.
};

/// Throws Refusal.
BoundRegion regionOf(const Site& site);

}  // namespace tunectl::frontend
