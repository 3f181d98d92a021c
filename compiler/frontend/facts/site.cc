#include "compiler/frontend/facts/site.h"

#include <algorithm>
#include "compiler/frontend/facts/scope.h"

namespace tunectl::frontend {
namespace {

bool liesBehind(const clang::Expr& lvalue, const VarDecl& pointer) {
  if (const auto* member = dyn_cast<clang::MemberExpr>(lvalue.IgnoreParens())) {
    return member->isArrow() ? variableOf(member->getBase()) == &pointer
                             : liesBehind(*member->getBase(), pointer);
  }
  const clang::Expr* followed = operandOf(lvalue.IgnoreParens(), clang::UO_Deref);
  return followed && variableOf(followed) == &pointer;
}

bool surelyReads(const clang::Stmt* stmt, const VarDecl& pointer) {
  if (!stmt) return false;
  if (const auto* branch = dyn_cast<clang::IfStmt>(stmt))
    return headOf(*branch).empty() && surelyReads(branch->getCond(), pointer);
  const clang::Expr* loaded = operandOf(stmt, clang::CK_LValueToRValue);
  if (loaded && liesBehind(*loaded, pointer)) return true;
  const auto* binary = dyn_cast<clang::BinaryOperator>(stmt);
  if (binary && binary->isLogicalOp()) return surelyReads(binary->getLHS(), pointer);
  return isa<clang::DeclStmt, clang::CastExpr, clang::ParenExpr, clang::BinaryOperator,
             clang::UnaryOperator, clang::MemberExpr, clang::ArraySubscriptExpr>(stmt) &&
         std::ranges::any_of(stmt->children(),
                             [&](const clang::Stmt* child) { return surelyReads(child, pointer); });
}

/// Whether a call, such as `free`, is given the pointer.
bool handsOver(const clang::Stmt* stmt, const VarDecl& pointer) {
  return anyPart(stmt, [&](const clang::Stmt& part) {
    const auto* call = dyn_cast<clang::CallExpr>(&part);
    return call && llvm::any_of(call->arguments(), [&](const clang::Expr* argument) {
             return variableOf(argument->IgnoreParenCasts()) == &pointer;
           });
  });
}

}  // namespace

void Site::forEachStatement(llvm::function_ref<void(const clang::Stmt*)> work) const {
  for (const clang::Stmt* stmt : statements) {
    try {
      work(stmt);
    } catch (Refusal& refusal) {
      refusal.statement = stmt;
      throw;
    }
  }
}

bool Site::sees(const clang::NamedDecl& decl) const {
  const clang::Decl* canonical = decl.getCanonicalDecl();
  if (isa<clang::ImplicitParamDecl>(decl)) return false;
  if (program.isCpp() && !canonical->getParentFunctionOrMethod())
    return qualifiedNameAt(*this, decl).has_value();
  if (const clang::NamedDecl* local = usage().lookUp(nameOf(decl), span.begin)) {
    return local->getCanonicalDecl() == canonical;
  }
  const SourceLocation declared = canonical->getLocation();
  return !canonical->getParentFunctionOrMethod(/*LexicalParent=*/true) &&
         (declared.isInvalid() || program.precedes(declared, place));
}

bool Site::confines(const VarDecl& variable) const {
  const unsigned declared = program.offsetOf(variable.getLocation());
  // An object's constructor and destructor reach it without its name.
  const QualType type = program.context.getBaseElementType(variable.getType());
  if (type->isReferenceType() || type->getAsCXXRecordDecl()) return false;
  return variable.isLocalVarDecl() && variable.hasLocalStorage() && declared >= constructBegin &&
         usage().isNamedOnlyIn(span, variable) && !usage().hasGoto() &&
         std::ranges::all_of(loopsAround, [&](Span loop) { return loop.contains(declared); });
}

bool Site::assigns(const VarDecl& variable) const {
  return std::ranges::any_of(statements, [&](const clang::Stmt* stmt) {
    return program.effectsOf(stmt).assigned.contains(&variable);
  });
}

bool Site::leavesLive(const VarDecl& scalar) const {
  return program.isLiveAfter(*function, *statements.back(), scalar);
}

bool Site::isFixed(const clang::DeclaratorDecl& decl) const {
  if (!program.isInMainFile(decl.getBeginLoc())) return false;
  for (QualType type = decl.getType(); !type.isNull(); type = innerTypeOf(type)) {
    if (const auto* alias = type->getAs<clang::TypedefType>()) {
      if (!program.sources.isInSystemHeader(alias->getDecl()->getLocation())) return false;
      break;
    }
  }
  const Span declarator = program.spanOf({decl.getBeginLoc(), decl.getLocation()});
  const int group = text.groupAt(declarator.begin);
  return text.macroUsesIn(declarator).empty() && text.directivesIn(declarator).empty() &&
         (group == Directive::kNoGroup || group == text.groupAt(span.begin));
}

bool Site::followsReadOf(const VarDecl& pointer) const {
  const auto* block = dyn_cast<clang::CompoundStmt>(function->getBody());
  if (!block || !pointer.hasLocalStorage() || !usage().of(pointer).changes.empty() ||
      !usage().isInPlainSight(pointer) || usage().hasGoto()) {
    return false;
  }
  bool isRead = false;
  for (const clang::Stmt* stmt : block->body()) {
    const Span own = program.spanOf(stmt->getSourceRange());
    if (own.begin >= span.begin) break;
    // A macro may drop its argument in another build, as `assert` does.
    isRead |= own.end <= span.begin && stmt->getBeginLoc().isFileID() &&
              text.groupAt(own.begin) == text.groupAt(body.begin) && surelyReads(stmt, pointer);
    if (handsOver(stmt, pointer)) isRead = false;
  }
  return isRead;
}

}  // namespace tunectl::frontend
