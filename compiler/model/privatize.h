#pragma once

#include "compiler/ir/kernel.h"

namespace tunectl::model {

/// The name of a Statement node that need run only on its last instance.
inline constexpr std::string_view kLastInstanceOnly = "last";

/// Gives each scalar a copy of its own in every iteration that starts its value afresh, so that
/// only the flow of values orders statements, and not the reuse of a variable.
///
/// A scalar that lives within a run of consecutive statements becomes a local, and they become one
/// statement. Any other becomes a temporary array indexed by the iterators, which code generation
/// contracts again as far as the final order allows.
ir::Region privatizeScalars(ir::Region region);

/// The user's name for an array, which privatisation may have numbered.
std::string sourceName(const std::string& array);

}  // namespace tunectl::model
