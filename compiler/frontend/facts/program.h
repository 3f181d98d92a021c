#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/Lex/Preprocessor.h>

#include <map>
#include <optional>

#include "compiler/frontend/facts/liveness.h"
#include "compiler/frontend/facts/usage.h"
#include "compiler/frontend/source/pragmas.h"

namespace tunectl::frontend {

/// A parsed file, with analyses that are made when they are first asked for.
class Program {
 public:
  Program(clang::ASTContext& context, clang::Preprocessor& preprocessor,
          const Preprocessing& preprocessing);

  /// Of the outermost macro expansion, for a place inside one.
  unsigned offsetOf(clang::SourceLocation place) const;
  const SourceText& textAt(clang::SourceLocation place);
  /// Whole macro invocations included.
  Span spanOf(clang::SourceRange range) const;
  Prefix prefixOf(const clang::Stmt& stmt);
  /// The use of a macro whose name stands at this very place, or null.
  const MacroUse* macroUseAt(clang::SourceLocation token) const;
  bool isSystemMacro(const clang::MacroInfo& macro) const;
  /// Null where the name is no macro there.
  const clang::MacroInfo* macroAt(llvm::StringRef name, clang::SourceLocation place) const;
  const UserFiles& userFiles();

  const Effects& effectsOf(const clang::Stmt* stmt) { return effects_.of(stmt); }
  const Usage& usageOf(const clang::FunctionDecl& function);
  const Liveness& livenessOf(const clang::FunctionDecl& function);
  /// Whether anything, in any build, may read the value that a scalar has after the statement.
  bool isLiveAfter(const clang::FunctionDecl& function, const clang::Stmt& stmt,
                   const clang::VarDecl& variable);

  clang::ASTContext& context;
  clang::Preprocessor& preprocessor;
  const clang::SourceManager& sources;
  const Preprocessing& preprocessing;

 private:
  EffectTable effects_;
  std::map<clang::SourceLocation, const MacroUse*> macroUses_;
  std::map<clang::FileID, SourceText> texts_;
  std::optional<UserFiles> userFiles_;
  std::map<const clang::FunctionDecl*, Usage> usages_;
  std::map<const clang::FunctionDecl*, Liveness> livenesses_;
};

/// The statement without the attributes that Clang makes of loop pragmas.
const clang::Stmt& withoutAttributes(const clang::Stmt& stmt);

/// Null for a variable at file scope.
const clang::FunctionDecl* ownerOf(const clang::VarDecl& variable);

/// Consecutive statements of a function of the main file, considered as a region.
struct Site {
  const clang::FunctionDecl* function;
  std::vector<const clang::Stmt*> statements;
  Span span;
  clang::SourceLocation place;    ///< Of `span.begin`.
  std::vector<Span> loopsAround;  ///< The part of each that repeats: not the start of a `for`.
  /// Where the innermost OpenMP construct around it starts; 0 if there is none.
  unsigned constructBegin = 0;
};

/// Whether it is an automatic variable that only the site names, and that each run finds new.
bool isConfinedTo(Program& program, const Site& site, const clang::VarDecl& variable);

/// Whether its name means this declaration just before the site.
bool isVisible(Program& program, const Site& site, const clang::NamedDecl& decl);

}  // namespace tunectl::frontend
