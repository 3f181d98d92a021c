#pragma once

#include "compiler/analysis/formula.h"

namespace tunectl::analysis {

/// An element that a statement takes from outside itself, or leaves behind.
struct Operand {
  Expr element;
  isl::map relation;  ///< { instance -> element }, where tests of the iterators lead to it.
  bool isWrite;
  bool isCertain;  ///< No data decide whether it happens, or which element it is.
  bool isRegular;

  const std::string& array() const { return element->name; }
};

/// Both sides of `&&` and `||` count as certain. A write under a condition counts as certain where
/// the statement certainly reads that element, since it then chooses between old and new.
std::vector<Operand> operandsOf(const Statement& statement);

/// The same, with no constant added to any subscript that varies: what neighbours have in common.
Expr withoutOffsets(const Expr& expr);

/// The most elements that one instance needs in fast memory at once.
int64_t roomFor(const Statement& statement);

/// { instance -> the places and loop values that order it among all instances }
isl::multi_aff timelineOf(const Scop& scop, const Schedule& root, int statement);

}  // namespace tunectl::analysis
