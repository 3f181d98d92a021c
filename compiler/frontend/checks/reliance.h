#pragma once

#include "compiler/frontend/checks/build_checks.h"

namespace tunectl::frontend {

/// Turns what a translation takes from macros, typedefs and `#if` into symbols and checks, so that
/// a tuned file stays right when it is built with other flags.
class Reliance : BuildChecks {
 public:
  using BuildChecks::BuildChecks;

  /// A symbol, if the expression is the whole of a constant macro; otherwise null.
  Expr constantFor(const clang::Expr& expr);
  Expr constantFor(const clang::EnumConstantDecl& enumerator, Scalar type);

  /// On the typedefs in a type that the translated code spells out.
  void onType(QualType type);
  void onText(clang::SourceRange range) { onText(range, Passage::Kind::Code); }
  void onHelper(const FunctionDecl& helper);

  /// Checks the site's text, all other text relied on, and the declarations that they name. Comes
  /// last, when it is known which macros became symbols. Returns the conditions for `#if`.
  std::vector<host::Check> finish();

 private:
  struct Passage {
    const SourceText* text;
    Span span;
    /// From the least to the most that it says.
    enum class Kind : uint8_t { Signature, Declaration, Code } kind = Kind::Code;
  };

  void onText(clang::SourceRange range, Passage::Kind kind);

  // class_checks.cc
  void onDeclarations(const Reach& reach);
  void onLibrary();
  void keepRivalsSkipped(const clang::NamedDecl& decl);
  void requireSameMembers(const clang::CXXRecordDecl& record);
  void testByName(const clang::NamedDecl& decl);

  void checkDirectives(const Passage& passage);
  void checkMacros(const Passage& passage);
  std::set<std::string> checkNames(const Passage& passage);
  void checkRedefinitions(llvm::StringRef name, SourceLocation use);
  bool isUnconditional(SourceLocation place);
  bool namesUserMacro(const clang::MacroInfo& macro) const;

  std::map<std::pair<clang::FileID, unsigned>, Passage> passages_;
  std::set<const MacroUse*> symbolic_;
  std::set<const clang::MacroInfo*> checkedMacros_;
};

}  // namespace tunectl::frontend
