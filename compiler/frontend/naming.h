#pragma once

#include "compiler/frontend/storage.h"
#include "compiler/ir/kernel.h"

namespace tunectl::frontend {

/// Lists the arrays and symbols that the region's body uses, and gives them and the iterators their
/// final names.
void declareNames(ir::Region& region, const Families& families, Symbols& symbols);

}  // namespace tunectl::frontend
