#pragma once

// The memory behind copies.

#include "compiler/codegen/nest/nest.h"

namespace tunectl::codegen {

/// The element of a buffer that stands for a key.
using Locator = std::function<ir::Expr(const std::vector<ir::Expr>& key)>;

/// Adds a buffer that is large enough for any one visit.
Locator addBuffer(const model::Plan& plan, const model::Copy& copy, ir::Scalar type,
                  Storage& storage);

/// Which of its two boxes a doubled copy uses, that many visits from now; 0 for any other.
ir::Expr boxOf(const model::Copy& copy, const Names& counters, int ahead = 0);

/// The element, of a new array on the stack, that has a place for each point of these loops.
ir::Expr scratchTile(const std::vector<const Nest*>& loops, ir::Scalar type, Storage& storage);

/// The variable that holds the number of the running thread, inside a parallel loop.
ir::Expr threadNumber();

}  // namespace tunectl::codegen
