#pragma once

#include "compiler/harness/harness.h"

namespace tunectl::jit {

/// Traps at the start of the file's other functions, so that a user's compiler spends no time on
/// them. One that names a helper of the kernel stays, since it bears on what is inlined.
std::vector<harness::Insertion> trapsInUnreached(const frontend::Unit& unit,
                                                 const std::string& kernel);

}  // namespace tunectl::jit
