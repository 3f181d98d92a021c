#pragma once

#include "compiler/ir/stmt.h"

#include <set>

namespace tunectl::codegen {

/// Drops what sets variables and buffers that nothing reads, which compilers would warn of, and
/// the braces and loops that are left empty or needless.
ir::Block removeDeadCode(ir::Block code);

/// The variables and arrays that the code names.
std::set<std::string> namesIn(const ir::Block& code);

}  // namespace tunectl::codegen
