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

  bool isCpp() const { return context.getLangOpts().CPlusPlus; }
  /// A condition, in the file's language: `expression` has that type, `const` aside.
  std::string hasType(const std::string& expression, std::string_view type) const;

  /// Of the outermost macro expansion, for a place inside one.
  unsigned offsetOf(SourceLocation place) const;
  bool isInMainFile(SourceLocation place) const;
  bool precedes(SourceLocation a, SourceLocation b) const;
  /// False for a token of a macro's expansion other than the first.
  bool startsItsText(SourceLocation token) const;
  const SourceText& textAt(SourceLocation place);
  /// Whole macro invocations included.
  Span spanOf(clang::SourceRange range) const;
  Prefix prefixOf(const clang::Stmt& stmt);
  /// The use of a macro whose name stands at this very place, or null.
  const MacroUse* macroUseAt(SourceLocation token) const { return macroUses_.lookup(token); }
  bool isSystemMacro(const clang::MacroInfo& macro) const;
  /// Null where the name is no macro there.
  const clang::MacroInfo* macroAt(llvm::StringRef name, SourceLocation place) const;
  const UserFiles& userFiles();
  int64_t bytesOf(QualType type) const { return context.getTypeSizeInChars(type).getQuantity(); }

  const Effects& effectsOf(const clang::Stmt* stmt) { return effects_.of(stmt); }
  const Usage& usageOf(const FunctionDecl& function);
  /// In the function that declares it.
  const Usage::OfVariable& usesOf(const VarDecl& local) {
    return usageOf(*ownerOf(local)).of(local);
  }
  const Liveness& livenessOf(const FunctionDecl& function);
  /// Whether anything, in any build, may read the value that a scalar has after the statement.
  bool isLiveAfter(const FunctionDecl& function, const clang::Stmt& stmt, const VarDecl& variable);

  /// A variable that the source does not declare, such as `this` or a field of an iterator. Equal
  /// arguments give the same one.
  const VarDecl& standIn(const std::string& key, const std::string& name, QualType type);

  clang::ASTContext& context;
  clang::Preprocessor& preprocessor;
  const clang::SourceManager& sources = context.getSourceManager();
  const Preprocessing& preprocessing;
  const std::vector<const FunctionDecl*> definitions;  ///< In all the user's files.
  std::vector<const FunctionDecl*> functions;          ///< Those of the main file that have a name.

 private:
  EffectTable effects_;
  llvm::DenseMap<SourceLocation, const MacroUse*> macroUses_;
  std::map<clang::FileID, SourceText> texts_;
  std::optional<UserFiles> userFiles_;
  std::map<std::tuple<std::string, std::string, void*>, const VarDecl*> standIns_;
  std::map<const FunctionDecl*, Usage> usages_;
  std::map<const FunctionDecl*, Liveness> livenesses_;
};

}  // namespace tunectl::frontend
