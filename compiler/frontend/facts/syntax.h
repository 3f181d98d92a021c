#pragma once

// What a piece of Clang's tree is, by its form alone.

#include <clang/AST/Decl.h>
#include <clang/AST/Expr.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <optional>

namespace tunectl::frontend {

/// Calls `visitor` on a statement, which may be null, and on all that is inside it, parents first.
/// It does not recurse, since expressions may be deep.
void walk(const clang::Stmt* root, llvm::function_ref<void(const clang::Stmt&)> visitor);
bool anyPart(const clang::Stmt* root, llvm::function_ref<bool(const clang::Stmt&)> predicate);

/// The variable or the field that the expression names, or null.
const clang::ValueDecl* declarationOf(const clang::Expr& expr);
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

}  // namespace tunectl::frontend
