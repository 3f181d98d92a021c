#include "compiler/frontend/facts/variable_reads.h"

#include <algorithm>

namespace tunectl::frontend {
namespace {

using llvm::dyn_cast;
using llvm::isa;

bool liesBehind(const clang::Expr& lvalue, const clang::VarDecl& pointer) {
  if (const auto* member = dyn_cast<clang::MemberExpr>(lvalue.IgnoreParens())) {
    return member->isArrow() ? variableOf(member->getBase()) == &pointer
                             : liesBehind(*member->getBase(), pointer);
  }
  const auto* unary = dyn_cast<clang::UnaryOperator>(lvalue.IgnoreParens());
  return unary && unary->getOpcode() == clang::UO_Deref &&
         variableOf(unary->getSubExpr()) == &pointer;
}

bool surelyReads(const clang::Stmt* stmt, const clang::VarDecl& pointer) {
  if (!stmt) return false;
  if (const auto* branch = dyn_cast<clang::IfStmt>(stmt))
    return surelyReads(branch->getCond(), pointer);
  const auto* cast = dyn_cast<clang::CastExpr>(stmt);
  if (cast && cast->getCastKind() == clang::CK_LValueToRValue &&
      liesBehind(*cast->getSubExpr(), pointer)) {
    return true;
  }
  const auto* binary = dyn_cast<clang::BinaryOperator>(stmt);
  if (binary && binary->isLogicalOp()) return surelyReads(binary->getLHS(), pointer);
  return isa<clang::DeclStmt, clang::CastExpr, clang::ParenExpr, clang::BinaryOperator,
             clang::UnaryOperator, clang::MemberExpr, clang::ArraySubscriptExpr>(stmt) &&
         std::ranges::any_of(stmt->children(),
                             [&](const clang::Stmt* child) { return surelyReads(child, pointer); });
}

/// Whether a call, such as `free`, is given the pointer.
bool handsOver(const clang::Stmt* stmt, const clang::VarDecl& pointer) {
  return anyPart(stmt, [&](const clang::Stmt& part) {
    const auto* call = dyn_cast<clang::CallExpr>(&part);
    return call && llvm::any_of(call->arguments(), [&](const clang::Expr* argument) {
             return variableOf(argument->IgnoreParenCasts()) == &pointer;
           });
  });
}

/// How many more times the statement names the variable than it loads from it.
int otherUsesOf(const clang::VarDecl& variable, const clang::Stmt* stmt) {
  if (!stmt) return 0;
  const auto* reference = dyn_cast<clang::DeclRefExpr>(stmt);
  const auto* cast = dyn_cast<clang::CastExpr>(stmt);
  int count = reference && variableOf(reference) == &variable ? 1 : 0;
  if (cast && cast->getCastKind() == clang::CK_LValueToRValue &&
      holderOf(cast->getSubExpr()) == &variable) {
    --count;
  }
  for (const clang::Stmt* child : stmt->children()) count += otherUsesOf(variable, child);
  return count;
}

}  // namespace

bool isOnlyRead(const clang::VarDecl& variable) {
  if (const clang::FunctionDecl* owner = ownerOf(variable))
    return otherUsesOf(variable, owner->getBody()) == 0;
  return llvm::all_of(variable.getTranslationUnitDecl()->decls(), [&](const clang::Decl* decl) {
    const auto* global = dyn_cast<clang::VarDecl>(decl);
    return otherUsesOf(variable, global ? global->getInit() : decl->getBody()) == 0;
  });
}

bool isReadBefore(Program& program, const Site& site, const clang::VarDecl& pointer) {
  const Usage& usage = program.usageOf(*site.function);
  const auto* body = dyn_cast<clang::CompoundStmt>(site.function->getBody());
  if (!body || !pointer.hasLocalStorage() || !usage.of(pointer).changes.empty() ||
      !usage.of(pointer).addresses.empty() || usage.isMentionedUnseen(pointer) || usage.hasGoto()) {
    return false;
  }
  const SourceText& text = program.textAt(site.place);
  const int everyBuild = text.groupAt(program.offsetOf(body->getBeginLoc()));
  bool isRead = false;
  for (const clang::Stmt* stmt : body->body()) {
    const Span span = program.spanOf(stmt->getSourceRange());
    if (span.begin >= site.span.begin) break;
    // A macro may drop its argument in another build, as `assert` does.
    isRead |= span.end <= site.span.begin && stmt->getBeginLoc().isFileID() &&
              text.groupAt(span.begin) == everyBuild && surelyReads(stmt, pointer);
    if (handsOver(stmt, pointer)) isRead = false;
  }
  return isRead;
}

}  // namespace tunectl::frontend
