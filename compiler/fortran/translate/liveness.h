#pragma once

#include <set>

#include "compiler/fortran/translate/tree.h"

namespace tunectl::fortran {

/// The scalars that these statements may read before they assign them, and all the other symbols
/// that they name.
std::set<int> symbolsReadOnEntry(const Tree& tree, Statements statements);

/// What of a procedure's own variables matters at the two ends of a run of its statements.
class Liveness {
 public:
  Liveness(const Program& program, int procedure, Statements run);

  /// For a scalar.
  bool isReadOnEntry(int symbol) const { return onEntry_.contains(symbol); }
  bool isReadLater(int symbol) const { return !isOwn(symbol) || later_.contains(symbol); }
  /// Whether it has no value at either end.
  bool isPrivate(int symbol) const;

 private:
  bool isOwn(int symbol) const;

  const Program& program_;
  int procedure_;
  std::set<int> onEntry_;
  std::set<int> later_;
  std::set<std::string> hidden_;
};

}  // namespace tunectl::fortran
