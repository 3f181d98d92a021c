#pragma once

// Branches and loops on data, with all lanes together. They go through every arm and act only in
// their own, and they go round a loop until the last has left it.

#include "compiler/codegen/vectors/vectorizer.h"

namespace tunectl::codegen {

/// For code that `suitsMasks`. The vectors share their Registers, and go in step, so that one works
/// while another waits for its last iteration.
void emitMasked(const Block& code, std::span<Vectorizer> vectors);

}  // namespace tunectl::codegen
