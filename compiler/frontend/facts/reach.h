#pragma once

#include <llvm/ADT/SetVector.h>

#include <span>
#include <vector>

#include "compiler/frontend/facts/program.h"

namespace tunectl::frontend {

/// All that some statements name, themselves or through the helpers that they call. Each thing is
/// listed once, in the order in which it is met.
struct Reach {
  struct Node {
    const clang::Stmt* stmt;
    const FunctionDecl* function;  ///< The one whose text holds it.
  };

  template <typename Decl>
  std::vector<const Decl*> all() const {
    return allOfKind<Decl>(declarations);
  }

  std::vector<Node> nodes;
  /// Variables, functions, fields, enumerators, typedefs and tags.
  std::vector<const clang::NamedDecl*> declarations;
  llvm::SetVector<const FunctionDecl*> helpers;
  Variables namedByHelpers;
  /// Structs that are copied or initialised as a whole. All their fields are among the
  /// declarations.
  std::set<const clang::RecordDecl*> copied;
  bool computesWithFloats = false;
};

Reach reachOf(const FunctionDecl& function, std::span<const clang::Stmt* const> statements);

/// The definition of a function that is not the C library's; otherwise null.
const FunctionDecl* helperCalledBy(const clang::CallExpr& call);

/// A declaration's text with its attributes, and the skipped lines on both sides of it. That of a
/// function ends where its body starts.
struct Extent {
  const SourceText* text;
  Span span;
};
Extent extentOf(Program& program, const clang::Decl& decl);

}  // namespace tunectl::frontend
