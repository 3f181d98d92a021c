#pragma once

// What a statement may do, as far as its syntax tells.

#include <map>
#include <set>

#include "compiler/frontend/facts/syntax.h"

namespace tunectl::frontend {

/// Keeps output independent of where the AST was allocated.
struct ByPlace {
  bool operator()(const clang::Decl* a, const clang::Decl* b) const {
    // Instances of a template share their places.
    return a->getLocation() != b->getLocation() ? a->getLocation() < b->getLocation()
                                                : a != b && a->getID() < b->getID();
  }
};

/// Of canonical declarations.
using Variables = std::set<const VarDecl*, ByPlace>;

using Labels = std::set<const clang::LabelDecl*, ByPlace>;

/// Includes the functions that it calls, where the file defines them.
struct Effects {
  Variables assigned;  ///< By name, and declared outside the statement.
  bool writesThroughPointers = false;
  int loopDepth = 0;
  int longLoopDepth = 0;  ///< Without those that count up to a small constant.
  // Jumps that leave the statement.
  bool breaks = false;
  bool continues = false;
  bool returns = false;
  Labels gotos;
  Labels labels;      ///< Those inside it.
  bool ends = false;  ///< It is sure to reach a call that never returns, such as `abort()`.

  bool jumps() const { return breaks || continues || returns || !gotos.empty(); }
  /// Of a function's body: whether it stores to nothing but its own variables.
  bool isPure() const {
    return !writesThroughPointers && llvm::all_of(assigned, std::mem_fn(&VarDecl::hasLocalStorage));
  }
};

class EffectTable {
 public:
  /// The statement may be null.
  const Effects& of(const clang::Stmt* stmt);

 private:
  void gather(const clang::Stmt& stmt, Effects& effects);
  bool ends(const clang::Stmt& stmt);
  void gatherCall(const clang::Expr& call, Effects& effects);

  std::map<const clang::Stmt*, Effects> known_;
};

}  // namespace tunectl::frontend
