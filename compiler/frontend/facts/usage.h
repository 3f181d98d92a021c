#pragma once

// Where a function declares, mentions and changes its variables.

#include <map>
#include <set>
#include <string>
#include <vector>

#include "compiler/frontend/facts/effects.h"
#include "compiler/frontend/source/user_files.h"

namespace tunectl::frontend {

/// Places are byte offsets in the function's file.
class Usage {
 public:
  struct OfVariable {
    std::vector<unsigned> mentions;
    std::vector<unsigned> changes;    ///< Not its initialiser.
    std::vector<unsigned> addresses;  ///< Where its address, or that of a part, is taken.
    const clang::Expr* firstValue = nullptr;
  };

  Usage(const FunctionDecl& function, const SourceText& text, const UserFiles& files);

  const OfVariable& of(const VarDecl& variable) const;
  /// Whether its name stands where the parser did not see it: in skipped code, in a pragma, or as
  /// an argument that a macro drops, be it inside another macro. Other flags may read or change it
  /// there.
  bool isMentionedUnseen(const VarDecl& variable) const;
  /// Whether nothing reaches it but the mentions that the parser saw.
  bool isInPlainSight(const VarDecl& variable) const {
    return of(variable).addresses.empty() && !isMentionedUnseen(variable);
  }
  bool isNamedOnlyIn(Span span, const VarDecl& variable) const {
    return span.containsAll(of(variable).mentions) && !isMentionedUnseen(variable);
  }
  bool hasGoto() const { return hasGoto_; }
  /// The function's own declaration that a name has at a place, or null.
  const clang::NamedDecl* lookUp(llvm::StringRef name, unsigned offset) const;

 private:
  struct Scoped {
    const clang::NamedDecl* decl;
    Span scope;
  };

  unsigned offsetOf(SourceLocation place) const;
  void walk(const clang::Stmt& stmt, unsigned scopeEnd);
  void declare(const clang::Decl& decl, unsigned scopeEnd);
  void findUnseen(const SourceText& text, Span body, const UserFiles& files);

  const clang::SourceManager& sources_;
  std::map<const VarDecl*, OfVariable> variables_;
  std::multimap<llvm::StringRef, Scoped> scopes_;
  std::set<unsigned> seen_;
  std::vector<Span> lambdas_;
  std::set<std::pair<unsigned, llvm::StringRef>> seenInMacros_;
  std::set<std::string> unseen_;
  bool hasGoto_ = false;
};

}  // namespace tunectl::frontend
