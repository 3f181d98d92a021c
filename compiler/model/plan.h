#pragma once

#include "compiler/model/scop.h"

namespace tunectl::model {

/// A copy of what one read of a statement needs, laid out in the order of its use.
struct Pack {
  int statement;
  ir::Expr element;
  int depth;  ///< Made anew in each iteration of this many of the statement's loops.
};

/// What a recipe makes of one region, and all that code generation needs.
struct Plan {
  std::shared_ptr<const Scop> scop;
  Schedule schedule;
  std::vector<Pack> packs;
  std::map<int, int>
      prefetches;  ///< By statement: how many iterations of its innermost loop ahead.
};

inline Plan originalPlan(const std::shared_ptr<const Scop>& scop) {
  return {scop, scop->original, {}};
}

}  // namespace tunectl::model
