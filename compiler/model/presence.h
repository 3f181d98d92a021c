#pragma once

// Which elements may be loaded outside the branch that names them.

#include "compiler/model/copy.h"

namespace tunectl::model {

/// Whether every instance makes the access, be it in each arm of a branch.
bool isAlwaysMade(const Statement& statement, const Access& access);

/// Whether it is a write under a branch on data, to an element that the region may never store to.
bool mayLeaveAlone(const Scop& scop, const Use& wanted);

/// Of the elements that a regular access reaches, those that the region is not sure to read, or to
/// write earlier. They may not exist, or hold anything.
isl::set doubtfulElements(const Scop& scop, const Use& wanted);

inline bool isSafeToLoad(const Scop& scop, const Use& use) {
  return isAlwaysMade(scop.statements[use.statement], use.access) ||
         doubtfulElements(scop, use).is_empty();
}

}  // namespace tunectl::model
