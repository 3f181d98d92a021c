#pragma once

#include "compiler/codegen/nest/nest.h"

namespace tunectl::codegen {

/// Masked accesses are dear, and no compiler merges them. In the result, an arm loads once what it
/// is sure to read, and an element of each lane that every way assigns is stored after them all.
Block withFewerMaskedAccesses(const Block& code, const std::string& lane);

}  // namespace tunectl::codegen
