#pragma once

#include "compiler/frontend/facts/site.h"

namespace tunectl::frontend {

/// Whether a local pointer or vector leads to memory that the function allocates, and that only the
/// site reaches. Elsewhere, the pointer is at most tested and freed.
bool ownsBlock(const Site& site, const VarDecl& variable);

}  // namespace tunectl::frontend
