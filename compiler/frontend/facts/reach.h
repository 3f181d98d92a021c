#pragma once

#include <span>
#include <vector>

#include "compiler/frontend/facts/program.h"

namespace tunectl::frontend {

/// All that some statements name, themselves or through the helpers that they call. Each thing is
/// listed once, in the order in which it is met.
struct Reach {
  struct Node {
    const clang::Stmt* stmt;
    const clang::FunctionDecl* function;  ///< The one whose text holds it.
  };

  template <typename Decl>
  std::vector<const Decl*> all() const {
    std::vector<const Decl*> found;
    for (const clang::NamedDecl* decl : declarations) {
      if (const auto* one = llvm::dyn_cast<Decl>(decl)) found.push_back(one);
    }
    return found;
  }

  std::vector<Node> nodes;
  /// Variables, functions, fields, enumerators, typedefs and tags.
  std::vector<const clang::NamedDecl*> declarations;
  std::vector<const clang::FunctionDecl*> helpers;
  Variables namedByHelpers;
  /// Structs that are copied or initialised as a whole. All their fields are among the
  /// declarations.
  std::set<const clang::RecordDecl*> copied;
  bool computesWithFloats = false;
};

Reach reachOf(const clang::FunctionDecl& function, std::span<const clang::Stmt* const> statements);

/// The definition of a function that is not the C library's; otherwise null.
const clang::FunctionDecl* helperCalledBy(const clang::CallExpr& call);

/// A declaration's text with its attributes, and the skipped lines on both sides of it. That of a
/// function ends where its body starts.
struct Extent {
  const SourceText* text;
  Span span;
};
Extent extentOf(Program& program, const clang::Decl& decl);

}  // namespace tunectl::frontend
