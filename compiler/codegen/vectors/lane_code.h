#pragma once

#include "compiler/codegen/nest/nest.h"

namespace tunectl::codegen {

struct LaneCode {
  Block code;                ///< Straight, where that is safe.
  NameSet spared;            ///< The arrays into which it may store an element unchanged.
  bool loadsStrays = false;  ///< A lane that a branch leaves out may hold a signalling NaN.
};

/// Readies the code of a statement for lanes. `restate` puts an expression over its iterators into
/// the counters of its loops; `counters` are the innermost that is rolled, and last the lanes' own.
LaneCode laneCodeOf(const Scop& scop, int statement, const Block& code, const Names& counters,
                    const std::function<Expr(const Expr&)>& restate);

}  // namespace tunectl::codegen
