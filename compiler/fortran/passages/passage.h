#pragma once

#include <string>

#include "compiler/fortran/translate/tree.h"
#include "proto/fortran.pb.h"

namespace tunectl::fortran {

/// A run of statements as C, before it has a name and a place among the others.
struct Draft {
  /// Throws Refusal.
  Draft(const Program& program, const Macros& macros, int procedure, Statements run);

  /// Appends its function.
  v1::FortranPassage addTo(std::string& text, const std::string& name) const;

  v1::FortranPassage passage;
  std::vector<int> statements;  ///< Of the tree, for each of the passage's.
  std::set<int> callees;        ///< The procedures of other files that it needs witnesses of.
  int stores = 0;               ///< Its assignments, with those that are inlined.
  std::string parameters;
  std::string body;
};

/// Where text can go around a statement, its directives included.
v1::LineRange linesAround(const Program& program, const Statement& statement, int lastLineOfOuter);

}  // namespace tunectl::fortran
