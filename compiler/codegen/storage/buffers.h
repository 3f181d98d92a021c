#pragma once

// The memory behind copies.

#include "compiler/codegen/nest/nest.h"

namespace tunectl::codegen {

/// The element of a buffer that stands for a key.
using Locator = std::function<Expr(const std::vector<Expr>& key)>;

/// Those whose values name a visit.
inline Names countersAround(const Plan& plan, const Copy& copy) {
  return countersOf(plan.around(copy.uses[0].statement, copy.scope.depth));
}

/// Adds a buffer that is large enough for any one visit.
Locator addBuffer(const Plan& plan, const Copy& copy, Scalar type, Storage& storage);

/// Adds a buffer in the main memory that is laid out as this one in a separate memory is.
Array addTwinOnHost(const Array& local, bool isDoubled, Storage& storage);

/// Which of its two boxes a doubled copy uses, that many visits from now; 0 for any other.
Expr boxOf(const Copy& copy, const Names& counters, int ahead = 0);

/// The element, of a new array on the stack, that has a place for each point of these loops.
Expr scratchTile(const std::vector<const Nest*>& loops, Scalar type, Storage& storage);

/// The variable that holds the number of the running thread, inside a parallel loop.
inline Expr threadNumber() { return ir::variable("thread#"); }

}  // namespace tunectl::codegen
