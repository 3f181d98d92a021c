#include "compiler/frontend/facts/reach.h"

#include <llvm/Support/SaveAndRestore.h>
#include "compiler/frontend/facts/classes.h"

namespace tunectl::frontend {
namespace {

struct Walker {
  const FunctionDecl& outermost;
  const FunctionDecl* function = &outermost;
  Reach reach;
  std::set<const clang::Decl*> seen;
  std::set<const clang::Type*> types;

  void walk(const clang::Stmt& stmt) {
    reach.nodes.push_back({&stmt, function});
    if (const auto* expr = dyn_cast<clang::Expr>(&stmt)) noteExpression(*expr);
    for (const VarDecl* variable : declaredBy(&stmt)) addValue(*variable);
    for (const clang::Stmt* child : partsOf(stmt)) walk(*child);
  }

  bool add(const clang::NamedDecl& decl) {
    const bool isNew = seen.insert(decl.getCanonicalDecl()).second;
    if (isNew) reach.declarations.push_back(&decl);
    return isNew;
  }

  void addValue(const clang::ValueDecl& decl) {
    if (add(decl)) addType(decl.getType());
  }

  void noteExpression(const clang::Expr& expr) {
    reach.computesWithFloats |= expr.getType()->isFloatingType();
    if (expr.isPRValue()) addWhole(expr.getType());
    if (const auto* reference = dyn_cast<clang::DeclRefExpr>(&expr)) {
      addValue(*reference->getDecl());
      const VarDecl* variable = variableOf(reference);
      if (variable && function != &outermost) reach.namedByHelpers.insert(variable);
    } else if (const auto* member = dyn_cast<clang::MemberExpr>(&expr)) {
      addValue(*member->getMemberDecl());
      add(*llvm::cast<clang::NamedDecl>(member->getMemberDecl()->getDeclContext()));
      // Bases lie where the whole class puts them.
      const clang::Expr* whole = member->getBase()->IgnoreParenImpCasts();
      if (isa<clang::CXXRecordDecl>(member->getMemberDecl()->getDeclContext()))
        addType(whole->getType());
    } else if (const auto* trait = dyn_cast<clang::UnaryExprOrTypeTraitExpr>(&expr)) {
      addType(trait->getTypeOfArgument());
    } else if (isa<clang::ExplicitCastExpr, clang::CompoundLiteralExpr>(expr)) {
      addType(expr.getType());
    } else if (const auto* made = dyn_cast<clang::CXXConstructExpr>(&expr)) {
      if (made->getConstructor()->hasBody()) enter(*made->getConstructor()->getDefinition());
    } else if (const auto* call = dyn_cast<clang::CallExpr>(&expr)) {
      if (const FunctionDecl* helper = helperCalledBy(*call)) enter(*helper);
    }
  }

  void enter(const FunctionDecl& helper) {
    if (!reach.helpers.insert(&helper)) return;
    const llvm::SaveAndRestore inside(function, &helper);
    addType(helper.getReturnType());
    for (const clang::ParmVarDecl* parameter : helper.parameters()) addValue(*parameter);
    for (const clang::Stmt* part : partsOf(helper)) walk(*part);
  }

  void addType(QualType type) {
    if (const auto* copy = type->getAs<clang::TypeOfExprType>();
        copy && types.insert(copy).second) {
      walk(*copy->getUnderlyingExpr());
    }
    if (const auto* alias = type->getAs<clang::TypedefType>()) {
      if (add(*alias->getDecl())) addType(alias->getDecl()->getUnderlyingType());
    } else if (const QualType inner = innerTypeOf(type); !inner.isNull()) {
      addType(inner);
    } else if (const clang::TagDecl* tag = type->getAsTagDecl()) {
      add(*tag);
    }
  }

  void addWhole(QualType type) {
    const clang::RecordDecl* record = type->getBaseElementTypeUnsafe()->getAsRecordDecl();
    if (!record || !record->getDefinition() || !reach.copied.insert(record).second) return;
    add(*record);
    for (const clang::FieldDecl* field : fieldsOf(*record)) {
      addValue(*field);
      addWhole(field->getType());
    }
  }
};

}  // namespace

Reach reachOf(const FunctionDecl& function, std::span<const clang::Stmt* const> statements) {
  Walker walker{function};
  for (const clang::Stmt* stmt : statements) walker.walk(*stmt);
  return std::move(walker.reach);
}

const FunctionDecl* helperCalledBy(const clang::CallExpr& call) {
  const FunctionDecl* callee = call.getDirectCallee();
  const FunctionDecl* helper = callee ? callee->getDefinition() : nullptr;
  return helper && helper->getBody() && libraryNameOf(call).empty() ? helper : nullptr;
}

Extent extentOf(Program& program, const clang::Decl& decl) {
  const SourceText& text = program.textAt(decl.getBeginLoc());
  Span span = program.spanOf(decl.getSourceRange());
  const auto endsStatement = [](const RawToken* token) {
    return !token || token->kind == tok::semi || token->kind == tok::l_brace ||
           token->kind == tok::r_brace;
  };
  const RawToken* before = text.tokenBefore(span.begin);
  while (!endsStatement(before)) before = text.tokenBefore(before->begin);
  span.begin = before ? before->end() : 0;

  const auto* function = dyn_cast<FunctionDecl>(&decl);
  if (function && function->doesThisDeclarationHaveABody()) {
    // A macro may hold both the attributes and the body.
    return {&text, {span.begin, program.offsetOf(function->getBody()->getBeginLoc()) + 1}};
  }
  const RawToken* after = text.tokenFrom(span.end);
  while (!endsStatement(after)) after = text.tokenFrom(after->end());
  if (after) after = text.tokenFrom(after->end());
  span.end = after ? after->begin : program.sources.getFileIDSize(text.file());
  return {&text, span};
}

}  // namespace tunectl::frontend
