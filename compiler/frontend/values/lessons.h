#pragma once

#include <map>
#include <set>
#include <string>

#include "compiler/frontend/facts/effects.h"
#include "compiler/frontend/values/place.h"

namespace tunectl::frontend {

/// What a pass over a region learns too late to use, such as that a variable it has read is
/// written further on. Lessons only grow, and the pass is repeated until it learns nothing.
struct Lessons {
  std::set<std::string> written;  ///< Keys of arrays, and of the objects that hold them.
  std::set<std::string> tables;   ///< Arrays of pointers with a subscript that varies.
  std::set<std::string> pinned;   ///< Symbols of macros and enumerators that become numbers.
  std::set<const clang::Stmt*> unrolled;
  /// Variables that a loop changes through a pointer.
  std::map<const clang::Stmt*, Variables> changedBy;
  /// Conditions that choose pointers. The loop's body is translated once for each outcome.
  std::map<const clang::Stmt*, std::set<ir::Expr, ir::ExprLess>> cases;
  /// What the counter of a loop over all cells is divided by.
  std::map<const clang::Stmt*, std::set<ir::Expr, ir::ExprLess>> rowLengths;
  /// Choices by data between structs. Each arm copies its own to one place.
  std::set<SourceLocation> copyingChoices;
  Variables copiedTables;  ///< Constant arrays, declared in the region, that data index.
  /// By object, sizes at which the original accesses it, though not at its first mention.
  std::map<std::string, ir::Expr> reached;
  std::set<std::string> doubted;  ///< Objects that the original may never access.

  std::set<const clang::Decl*>
      indexed;  ///< Arrays of integers in a struct, with a varying subscript.
  std::map<std::string, Place> slots;  ///< Objects in memory that the loops swap, by their text.
  bool grew = false;

  void learn(auto& set, const auto& item) { grew |= set.insert(item).second; }
};

}  // namespace tunectl::frontend
