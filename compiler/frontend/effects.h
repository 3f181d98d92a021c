#pragma once

// What a statement may do, as far as its syntax tells.

#include <clang/AST/Decl.h>
#include <clang/AST/Expr.h>

#include <map>
#include <set>

namespace tunectl::frontend {

/// Keeps output independent of where the AST was allocated.
struct ByPlace {
  bool operator()(const clang::Decl* a, const clang::Decl* b) const {
    return std::pair(a->getLocation(), a) < std::pair(b->getLocation(), b);
  }
};

/// Of canonical declarations.
using Variables = std::set<const clang::VarDecl*, ByPlace>;

/// The variable that the expression names, or null.
const clang::VarDecl* variableOf(const clang::Expr* expr);
/// The variable that holds the whole of an lvalue; null where a pointer leads to it.
const clang::VarDecl* holderOf(const clang::Expr* lvalue);
/// What an assignment, `++` or `--` stores to; null for any other statement.
const clang::Expr* targetOf(const clang::Stmt& stmt);

/// The parts of a `for`, `while` or `do`; any but the body may be null.
struct LoopParts {
  const clang::Stmt* loop;
  const clang::Stmt* init;
  const clang::Expr* condition;
  const clang::Expr* advance;
  const clang::Stmt* body;
};
std::optional<LoopParts> loopPartsOf(const clang::Stmt& stmt);
/// Whether it is `do ... while (0)`.
bool runsOnce(const clang::Stmt& stmt);

/// The library function that a call names, without `__builtin_`; empty if the file defines it.
llvm::StringRef libraryNameOf(const clang::CallExpr& call);

/// Whether the statement is just `__builtin_unreachable()`, which promises that it never runs.
bool isUnreachable(const clang::Stmt& stmt);

using Labels = std::set<const clang::LabelDecl*, ByPlace>;

/// Includes the functions that it calls, where the file defines them.
struct Effects {
  Variables assigned;  ///< By name, and declared outside the statement.
  bool writesThroughPointers = false;
  int loopDepth = 0;
  // Jumps that leave the statement.
  bool breaks = false;
  bool continues = false;
  bool returns = false;
  Labels gotos;
  Labels labels;      ///< Those inside it.
  bool ends = false;  ///< It is sure to reach a call that never returns, such as `abort()`.

  bool jumps() const { return breaks || continues || returns || !gotos.empty(); }
};

class EffectTable {
 public:
  /// The statement may be null.
  const Effects& of(const clang::Stmt* stmt);

 private:
  void gather(const clang::Stmt& stmt, Effects& effects);
  bool ends(const clang::Stmt& stmt);
  void gatherCall(const clang::CallExpr& call, Effects& effects);

  std::map<const clang::Stmt*, Effects> known_;
};

}  // namespace tunectl::frontend
