#pragma once

#include "compiler/frontend/facts/reach.h"
#include "compiler/frontend/facts/refusal.h"

namespace tunectl::frontend {

/// Consecutive statements of a function of the main file, considered as a region.
struct Site {
  Program& program;
  const FunctionDecl* function;
  std::vector<const clang::Stmt*> statements;
  Span span;
  SourceLocation place;           ///< Of `span.begin`.
  std::vector<Span> loopsAround;  ///< The part of each that repeats: not the start of a `for`.
  /// Where the innermost OpenMP construct around it starts; 0 if there is none.
  unsigned constructBegin = 0;

  const SourceText& text = program.textAt(place);
  const Span body = program.spanOf(function->getBody()->getSourceRange());

  const Usage& usage() const { return program.usageOf(*function); }
  Reach reach() const { return reachOf(*function, statements); }
  /// Null where the name is no macro just before the site.
  const clang::MacroInfo* macro(llvm::StringRef name) const { return program.macroAt(name, place); }

  /// Blames the statement for any Refusal that `work` throws.
  void forEachStatement(llvm::function_ref<void(const clang::Stmt*)> work) const;

  /// Whether its name means this declaration just before the site.
  bool sees(const clang::NamedDecl& decl) const;
  /// Whether it is an automatic variable that only the site names, and that each run finds new.
  bool confines(const VarDecl& variable) const;
  bool assigns(const VarDecl& variable) const;
  bool leavesLive(const VarDecl& scalar) const;
  /// Whether no flag can change the type of a variable or a field.
  bool isFixed(const clang::DeclaratorDecl& decl) const;
  /// Whether every way to the site has already read `*pointer` or a field of it, as `n = grid->n`
  /// does, so that the object is there whatever the site's loops do.
  bool followsReadOf(const VarDecl& pointer) const;
};

}  // namespace tunectl::frontend
