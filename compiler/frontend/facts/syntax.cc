#include "compiler/frontend/facts/syntax.h"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>

#include <algorithm>
#include <vector>

namespace tunectl::frontend {

using llvm::dyn_cast;

void walk(const clang::Stmt* root, llvm::function_ref<void(const clang::Stmt&)> visitor) {
  std::vector<const clang::Stmt*> pending = {root};
  while (!pending.empty()) {
    const clang::Stmt* stmt = pending.back();
    pending.pop_back();
    if (stmt == nullptr) continue;
    visitor(*stmt);
    const auto first = static_cast<ptrdiff_t>(pending.size());
    for (const clang::Stmt* child : stmt->children()) pending.push_back(child);
    std::reverse(pending.begin() + first, pending.end());
  }
}

bool anyPart(const clang::Stmt* root, llvm::function_ref<bool(const clang::Stmt&)> predicate) {
  bool found = false;
  walk(root, [&](const clang::Stmt& part) { found = found || predicate(part); });
  return found;
}

const clang::ValueDecl* declarationOf(const clang::Expr& expr) {
  const auto* member = dyn_cast<clang::MemberExpr>(expr.IgnoreParenImpCasts());
  return member ? member->getMemberDecl() : variableOf(&expr);
}

const clang::VarDecl* variableOf(const clang::Expr* expr) {
  const auto* reference = dyn_cast<clang::DeclRefExpr>(expr->IgnoreParenImpCasts());
  const auto* variable = reference ? dyn_cast<clang::VarDecl>(reference->getDecl()) : nullptr;
  return variable ? variable->getCanonicalDecl() : nullptr;
}

const clang::VarDecl* holderOf(const clang::Expr* lvalue) {
  lvalue = lvalue->IgnoreParenImpCasts();
  if (const auto* member = dyn_cast<clang::MemberExpr>(lvalue)) {
    return member->isArrow() ? nullptr : holderOf(member->getBase());
  }
  if (const auto* subscript = dyn_cast<clang::ArraySubscriptExpr>(lvalue)) {
    const clang::Expr* base = subscript->getBase()->IgnoreParenImpCasts();
    return base->getType()->isArrayType() ? holderOf(base) : nullptr;
  }
  return variableOf(lvalue);
}

const clang::Expr* targetOf(const clang::Stmt& stmt) {
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(&stmt)) {
    return binary->isAssignmentOp() ? binary->getLHS() : nullptr;
  }
  const auto* unary = dyn_cast<clang::UnaryOperator>(&stmt);
  return unary && unary->isIncrementDecrementOp() ? unary->getSubExpr() : nullptr;
}

std::optional<LoopParts> loopPartsOf(const clang::Stmt& stmt) {
  if (const auto* loop = dyn_cast<clang::ForStmt>(&stmt)) {
    return LoopParts{loop, loop->getInit(), loop->getCond(), loop->getInc(), loop->getBody()};
  }
  if (const auto* loop = dyn_cast<clang::WhileStmt>(&stmt)) {
    return LoopParts{loop, nullptr, loop->getCond(), nullptr, loop->getBody()};
  }
  if (const auto* loop = dyn_cast<clang::DoStmt>(&stmt)) {
    return LoopParts{loop, nullptr, loop->getCond(), nullptr, loop->getBody()};
  }
  return std::nullopt;
}

bool runsOnce(const clang::Stmt& stmt) {
  const auto* loop = dyn_cast<clang::DoStmt>(&stmt);
  const auto* constant =
      loop ? dyn_cast<clang::IntegerLiteral>(loop->getCond()->IgnoreParenImpCasts()) : nullptr;
  return constant && constant->getValue().isZero();
}

llvm::StringRef libraryNameOf(const clang::CallExpr& call) {
  const clang::FunctionDecl* callee = call.getDirectCallee();
  if (!callee || callee->getBuiltinID() == 0) return "";
  // With _FORTIFY_SOURCE, the C library's headers give its own functions bodies.
  const clang::FunctionDecl* definition = callee->getDefinition();
  if (definition &&
      !callee->getASTContext().getSourceManager().isInSystemHeader(definition->getLocation())) {
    return "";
  }
  llvm::StringRef name = callee->getName();
  name.consume_front("__builtin_");
  return name;
}

bool isUnreachable(const clang::Stmt& stmt) {
  const auto* expr = dyn_cast<clang::Expr>(stmt.IgnoreContainers());
  const auto* call = expr ? dyn_cast<clang::CallExpr>(expr->IgnoreParenCasts()) : nullptr;
  return call && libraryNameOf(*call) == "unreachable";
}

}  // namespace tunectl::frontend
