#pragma once

#include "compiler/codegen/c/context.h"
#include "compiler/codegen/loops/loops.h"
#include "compiler/host/entry.h"

namespace tunectl::codegen {

struct RegionFunctions {
  std::string definitions;
  host::Entry entry;
};

/// The C back end. A region becomes static functions: its loops, with `restrict` parameters, behind
/// one that tests their assumptions and allocates their buffers.
RegionFunctions printRegion(Context& context, const Loops& loops);

}  // namespace tunectl::codegen
