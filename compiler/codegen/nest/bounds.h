#pragma once

#include "compiler/codegen/nest/nest.h"

namespace tunectl::codegen {

/// A polyhedron's constraints, as they bear on the last of some counters.
struct Bounds {
  Expr first;      ///< Null where there is no lower bound.
  Expr last;       ///< Null where there is no upper bound.
  Expr condition;  ///< What does not involve that counter.
};

/// The counter must be inside no floor.
Bounds boundsOf(const isl::basic_set& set, const Names& counters);

/// A loop that reaches every point of its pieces, and perhaps more.
struct Range : Bounds {
  isl::set known;  ///< What holds in its body.
};

/// `known` holds around the loop. Nothing if no piece can run there.
std::optional<Range> rangeOf(const Nest& loop, const Names& counters, const isl::set& known);

}  // namespace tunectl::codegen
