#include "compiler/frontend/facts/syntax.h"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>

namespace tunectl::frontend {

llvm::SmallVector<const clang::Stmt*, 4> partsOf(const clang::Stmt& stmt) {
  if (isa<clang::CXXDefaultArgExpr, clang::CXXDefaultInitExpr>(stmt)) return {wrappedBy(&stmt)};
  llvm::SmallVector<const clang::Stmt*, 4> parts(stmt.children());
  if (isa<clang::LambdaExpr>(stmt)) parts.pop_back();
  llvm::erase(parts, nullptr);
  return parts;
}

llvm::SmallVector<const clang::Stmt*, 4> partsOf(const FunctionDecl& function) {
  const FunctionDecl* definition = nullptr;
  const clang::Stmt* body = function.getBody(definition);
  llvm::SmallVector<const clang::Stmt*, 4> parts;
  if (!body) return parts;
  if (const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(definition)) {
    for (const clang::CXXCtorInitializer* one : constructor->inits())
      parts.push_back(one->getInit());
  }
  parts.push_back(body);
  return parts;
}

void walk(const clang::Stmt* root, llvm::function_ref<void(const clang::Stmt&)> visitor) {
  if (!root) return;
  for (llvm::SmallVector<const clang::Stmt*> pending = {root}; !pending.empty();) {
    const clang::Stmt& stmt = *pending.pop_back_val();
    visitor(stmt);
    llvm::append_range(pending, llvm::reverse(partsOf(stmt)));
  }
}

bool anyPart(const clang::Stmt* root, llvm::function_ref<bool(const clang::Stmt&)> predicate) {
  bool found = false;
  walk(root, [&](const clang::Stmt& part) { found = found || predicate(part); });
  return found;
}

const clang::Expr* operandOf(const clang::Stmt* stmt, clang::UnaryOperatorKind kind) {
  const auto* unary = dyn_cast_or_null<clang::UnaryOperator>(stmt);
  return unary && unary->getOpcode() == kind ? unary->getSubExpr() : nullptr;
}

const clang::Expr* operandOf(const clang::Stmt* stmt, clang::CastKind kind) {
  const auto* cast = dyn_cast_or_null<clang::CastExpr>(stmt);
  return cast && cast->getCastKind() == kind ? cast->getSubExpr() : nullptr;
}

const clang::BinaryOperator* asBinary(const clang::Stmt* stmt, clang::BinaryOperatorKind kind) {
  const auto* binary = dyn_cast_or_null<clang::BinaryOperator>(stmt);
  return binary && binary->getOpcode() == kind ? binary : nullptr;
}

const FunctionDecl* calleeOf(const clang::Stmt* stmt) {
  if (const auto* made = dyn_cast_or_null<clang::CXXConstructExpr>(stmt))
    return made->getConstructor();
  const auto* call = dyn_cast_or_null<clang::CallExpr>(stmt);
  return call ? call->getDirectCallee() : nullptr;
}

bool isStandardChoice(const clang::Stmt* stmt) {
  const FunctionDecl* callee = calleeOf(stmt);
  return callee && callee->isInStdNamespace() && callee->getReturnType()->isReferenceType() &&
         llvm::is_contained({"min", "max", "clamp"}, nameOf(*callee));
}

const clang::Expr* wrappedBy(const clang::Stmt* stmt) {
  if (const auto* whole = dyn_cast_or_null<clang::FullExpr>(stmt)) return whole->getSubExpr();
  if (const auto* given = dyn_cast_or_null<clang::CXXDefaultArgExpr>(stmt)) return given->getExpr();
  if (const auto* given = dyn_cast_or_null<clang::CXXDefaultInitExpr>(stmt))
    return given->getExpr();
  if (const auto* argument = dyn_cast_or_null<clang::SubstNonTypeTemplateParmExpr>(stmt))
    return argument->getReplacement();
  const auto* comparison = dyn_cast_or_null<clang::CXXRewrittenBinaryOperator>(stmt);
  return comparison ? comparison->getSemanticForm() : nullptr;
}

const clang::Expr& unwrapped(const clang::Expr& expr) {
  const clang::Expr* inner = wrappedBy(expr.IgnoreParens());
  return inner ? unwrapped(*inner) : *expr.IgnoreParens();
}

const clang::Expr* objectOf(const clang::CallExpr& call) {
  if (const auto* member = dyn_cast<clang::MemberExpr>(call.getCallee()->IgnoreParenImpCasts()))
    return isa<clang::CXXMethodDecl>(member->getMemberDecl()) ? member->getBase() : nullptr;
  const bool isMethod = llvm::isa_and_nonnull<clang::CXXMethodDecl>(call.getDirectCallee());
  return isMethod && isa<clang::CXXOperatorCallExpr>(call) ? call.getArg(0) : nullptr;
}

const clang::Expr* addressedBy(const clang::Stmt* stmt) {
  const clang::Expr* operand = operandOf(stmt, clang::UO_AddrOf);
  return operand ? operand : operandOf(stmt, clang::CK_ArrayToPointerDecay);
}

std::vector<const VarDecl*> declaredBy(const clang::Stmt* stmt) {
  const auto* declarations = dyn_cast_or_null<clang::DeclStmt>(stmt);
  if (!declarations) return {};
  return allOfKind<VarDecl>(declarations->decls());
}

GivenValues valuesGivenBy(const clang::Stmt* stmt) {
  const auto* store = asBinary(stmt, clang::BO_Assign);
  if (store && declarationOf(*store->getLHS()))
    return {{declarationOf(*store->getLHS()), store->getRHS()}};
  GivenValues values;
  for (const VarDecl* variable : declaredBy(stmt)) {
    if (variable->hasInit()) values.emplace_back(variable, variable->getInit());
  }
  return values;
}

const clang::Stmt& withoutAttributes(const clang::Stmt& stmt) {
  const auto* attributed = dyn_cast<clang::AttributedStmt>(&stmt);
  return attributed ? withoutAttributes(*attributed->getSubStmt()) : stmt;
}

const clang::ValueDecl* declarationOf(const clang::Expr& expr) {
  const auto* member = dyn_cast<clang::MemberExpr>(expr.IgnoreParenImpCasts());
  return member ? member->getMemberDecl() : variableOf(&expr);
}

const VarDecl* variableOf(const clang::Expr* expr) {
  const auto* variable = namedBy<VarDecl>(expr->IgnoreParenImpCasts());
  if (const auto* member = dyn_cast<clang::MemberExpr>(expr->IgnoreParenImpCasts()))
    variable = dyn_cast<VarDecl>(member->getMemberDecl());  // A static one.
  return variable ? variable->getCanonicalDecl() : nullptr;
}

const VarDecl* holderOf(const clang::Expr* lvalue) {
  lvalue = lvalue->IgnoreParenImpCasts();
  const clang::ValueDecl* named = declarationOf(*lvalue);
  if (named && named->getType()->isReferenceType()) return nullptr;
  if (const auto* member = dyn_cast<clang::MemberExpr>(lvalue); member && !variableOf(member)) {
    return member->isArrow() ? nullptr : holderOf(member->getBase());
  }
  if (const auto* subscript = dyn_cast<clang::ArraySubscriptExpr>(lvalue)) {
    const clang::Expr* base = subscript->getBase()->IgnoreParenImpCasts();
    return base->getType()->isArrayType() ? holderOf(base) : nullptr;
  }
  return variableOf(lvalue);
}

std::vector<const VarDecl*> lentBy(const clang::Stmt& stmt) {
  llvm::SmallVector<const clang::Stmt*, 4> pending;
  const auto* made = dyn_cast<clang::CXXConstructExpr>(&stmt);
  const auto* member = dyn_cast<clang::MemberExpr>(&stmt);
  if (const clang::Expr* target = targetOf(stmt); target && !holderOf(target)) {
    pending = {target};
  } else if (const clang::Expr* addressed = addressedBy(&stmt)) {
    pending = {addressed};
  } else if ((isa<clang::CallExpr, clang::DeclStmt, clang::LambdaExpr, clang::ReturnStmt,
                  clang::InitListExpr, clang::CXXParenListInitExpr>(stmt) &&
              !isStandardChoice(&stmt)) ||
             (made && !made->getConstructor()->isTrivial()) ||
             (member && isa<clang::CXXMethodDecl>(member->getMemberDecl()))) {
    pending = partsOf(stmt);
  }
  std::vector<const VarDecl*> lent;
  while (!pending.empty()) {
    const auto* lvalue = dyn_cast<clang::Expr>(pending.pop_back_val());
    if (!lvalue || !lvalue->isGLValue() || isa<clang::MaterializeTemporaryExpr>(lvalue)) continue;
    if (isa<clang::DeclRefExpr, clang::MemberExpr, clang::ArraySubscriptExpr>(lvalue) &&
        holderOf(lvalue)) {
      lent.push_back(holderOf(lvalue));
    } else if (!isa<clang::CallExpr>(lvalue) || isStandardChoice(lvalue)) {
      // A choice, a cast, an assignment or a comma gives one of its operands.
      llvm::append_range(pending, partsOf(*lvalue));
    }
  }
  return lent;
}

bool isCompileTimeConstant(const VarDecl& variable) {
  const clang::ASTContext& context = variable.getASTContext();
  const QualType type = variable.getType();
  return context.getLangOpts().CPlusPlus && !type->isDependentType() && !variable.isTemplated() &&
         (type->isIntegralOrEnumerationType() || type->isRealFloatingType()) &&
         variable.isUsableInConstantExpressions(context);
}

bool isSetAtRunTime(const VarDecl& variable) {
  return variable.hasGlobalStorage() && variable.hasInit() && !variable.hasConstantInitialization();
}

const clang::Expr* initializerOf(const VarDecl& variable) {
  return isa<clang::ParmVarDecl>(variable) ? nullptr : variable.getAnyInitializer();
}

const clang::Expr* originalOf(const clang::Expr& copy) {
  const auto* made = dyn_cast<clang::CXXConstructExpr>(&unwrapped(copy));
  return made && made->getConstructor()->isTrivial() && made->getNumArgs() == 1 ? made->getArg(0)
                                                                                : nullptr;
}

const clang::Expr* targetOf(const clang::Stmt& stmt) {
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(&stmt)) {
    return binary->isAssignmentOp() ? binary->getLHS() : nullptr;
  }
  const auto* unary = dyn_cast<clang::UnaryOperator>(&stmt);
  return unary && unary->isIncrementDecrementOp() ? unary->getSubExpr() : nullptr;
}

const FunctionDecl* ownerOf(const VarDecl& variable) {
  return dyn_cast<FunctionDecl>(variable.getDeclContext());
}

bool isOnlyRead(const VarDecl& variable) {
  int otherUses = 0;  // How many more times it is named than loaded from.
  const auto count = [&](const clang::Stmt& part) {
    if (isa<clang::DeclRefExpr>(part) && variableOf(llvm::cast<clang::Expr>(&part)) == &variable)
      ++otherUses;
    const clang::Expr* loaded = operandOf(&part, clang::CK_LValueToRValue);
    if (loaded && holderOf(loaded) == &variable) --otherUses;
    // A lambda names a static variable without capturing it.
    if (isa<clang::LambdaExpr>(part) && variable.isStaticLocal()) ++otherUses;
  };
  if (const FunctionDecl* owner = ownerOf(variable)) {
    walk(owner->getBody(), count);
  } else if (variable.getASTContext().getLangOpts().CPlusPlus) {
    return false;  // Methods, templates and lambdas anywhere may write it.
  } else {
    for (const clang::Decl* decl : variable.getTranslationUnitDecl()->decls()) {
      const auto* global = dyn_cast<VarDecl>(decl);
      walk(global ? global->getInit() : decl->getBody(), count);
    }
  }
  return otherUses == 0;
}

QualType innerTypeOf(QualType type) {
  const clang::ArrayType* array = type->getAsArrayTypeUnsafe();
  return array ? array->getElementType() : type->getPointeeType();
}

std::vector<const clang::Expr*> variableExtentsOf(QualType type) {
  std::vector<const clang::Expr*> extents;
  for (; !type.isNull() && type->isVariablyModifiedType(); type = innerTypeOf(type)) {
    const auto* array = dyn_cast_or_null<clang::VariableArrayType>(type->getAsArrayTypeUnsafe());
    if (array && array->getSizeExpr()) extents.push_back(array->getSizeExpr());
  }
  return extents;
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

llvm::SmallVector<const clang::Stmt*, 2> headOf(const clang::Stmt& stmt) {
  llvm::SmallVector<const clang::Stmt*, 2> head;
  if (const auto* branch = dyn_cast<clang::IfStmt>(&stmt)) {
    head = {branch->getInit(), branch->getConditionVariableDeclStmt()};
  } else if (const auto* choice = dyn_cast<clang::SwitchStmt>(&stmt)) {
    head = {choice->getInit(), choice->getConditionVariableDeclStmt()};
  } else if (const auto* counted = dyn_cast<clang::ForStmt>(&stmt)) {
    head = {counted->getConditionVariableDeclStmt()};
  } else if (const auto* loop = dyn_cast<clang::WhileStmt>(&stmt)) {
    head = {loop->getConditionVariableDeclStmt()};
  }
  llvm::erase(head, nullptr);
  return head;
}

bool runsOnce(const clang::Stmt& stmt) {
  const auto* loop = dyn_cast<clang::DoStmt>(&stmt);
  const auto* constant =
      loop ? dyn_cast<clang::IntegerLiteral>(loop->getCond()->IgnoreParenImpCasts()) : nullptr;
  const auto* truth = loop ? dyn_cast<clang::CXXBoolLiteralExpr>(loop->getCond()) : nullptr;
  return (constant && constant->getValue().isZero()) || (truth && !truth->getValue());
}

llvm::StringRef libraryNameOf(const clang::CallExpr& call) {
  const FunctionDecl* callee = call.getDirectCallee();
  if (!callee || callee->getBuiltinID() == 0) return "";
  // With _FORTIFY_SOURCE, the C library's headers give its own functions bodies.
  const FunctionDecl* definition = callee->getDefinition();
  if (definition &&
      !callee->getASTContext().getSourceManager().isInSystemHeader(definition->getLocation())) {
    return "";
  }
  llvm::StringRef name = nameOf(*callee);
  name.consume_front("__builtin_");
  return name;
}

bool isUnreachable(const clang::Stmt& stmt) {
  const auto* expr = dyn_cast<clang::Expr>(stmt.IgnoreContainers());
  const auto* call = expr ? dyn_cast<clang::CallExpr>(expr->IgnoreParenCasts()) : nullptr;
  return call && libraryNameOf(*call) == "unreachable";
}

}  // namespace tunectl::frontend
