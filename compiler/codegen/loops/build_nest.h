#pragma once

#include "compiler/codegen/nest/nest.h"

namespace tunectl::codegen {

/// Plain statements say nothing of rounding, and keep no accumulators in registers.
enum class Statements : uint8_t { Tuned, Plain };

/// The plan's loops, with its copies made, whose buffers it adds to `storage`.
Nest buildNest(const Plan& plan, Storage& storage, Statements style = Statements::Tuned);

}  // namespace tunectl::codegen
