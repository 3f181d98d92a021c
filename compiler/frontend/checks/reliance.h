#pragma once

#include "compiler/frontend/checks/build_checks.h"

namespace tunectl::frontend {

/// Turns what a translation takes from macros, typedefs and `#if` into symbols and checks, so that
/// a tuned file stays right when it is built with other flags.
class Reliance {
 public:
  Reliance(Program& program, const Site& site, Symbols& symbols)
      : program_(program), site_(site), symbols_(symbols), checks_(program, site, symbols) {}

  /// A symbol, if the expression is the whole of a constant macro; otherwise null.
  ir::Expr constantFor(const clang::Expr& expr);
  ir::Expr constantFor(const clang::EnumConstantDecl& enumerator, ir::Scalar type);

  /// On the typedefs in a type that the translated code spells out.
  void onType(clang::QualType type, clang::SourceLocation place);
  void onText(clang::SourceRange range);
  void onHelper(const clang::FunctionDecl& helper);
  /// Whether no flag can change the type of a variable or a field.
  bool isFixed(const clang::DeclaratorDecl& decl);

  /// Checks the site's text, all other text relied on, and the declarations that they name. Comes
  /// last, when it is known which macros became symbols. Returns the conditions for `#if`.
  std::vector<host::Check> finish();

 private:
  struct Passage {
    const SourceText* text;
    Span span;
    bool isSignature = false;
  };

  void checkDirectives(const Passage& passage);
  void checkMacros(const Passage& passage);
  void checkMacro(const MacroUse& use);
  std::set<std::string> checkNames(const Passage& passage);
  void checkRedefinitions(llvm::StringRef name, clang::SourceLocation use);
  bool isUnconditional(clang::SourceLocation place);
  bool namesUserMacro(const clang::MacroInfo& macro) const;

  Program& program_;
  const Site& site_;
  Symbols& symbols_;
  BuildChecks checks_;
  std::map<std::pair<clang::FileID, unsigned>, Passage> passages_;
  std::set<const MacroUse*> symbolic_;
  std::set<const clang::MacroInfo*> checkedMacros_;
};

}  // namespace tunectl::frontend
