#pragma once

#include "compiler/codegen/loops/steady.h"

namespace tunectl::codegen {

/// Streams the stores of the one loop in `code`, prefetches for it and has it unrolled, as the
/// members of its steady state ask.
void followHints(const Steady& steady, const Storage& storage, Block& code);

}  // namespace tunectl::codegen
