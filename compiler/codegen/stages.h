#pragma once

#include "compiler/codegen/nest.h"

namespace tunectl::codegen {

/// Makes the nests work on a buffer, and puts the copies into it and out of it around them.
void applyStage(const model::Plan& plan, const model::Stage& stage, std::vector<Nest>& nests,
                Storage& storage);

}  // namespace tunectl::codegen
