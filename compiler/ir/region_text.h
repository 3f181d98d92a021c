#pragma once

#include "compiler/ir/kernel.h"

namespace tunectl::ir {

/// Its symbols, arrays, control and statements, with nothing of the host language.
std::string toString(const Region& region);

}  // namespace tunectl::ir
