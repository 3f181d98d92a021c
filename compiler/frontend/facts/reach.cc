#include "compiler/frontend/facts/reach.h"

#include <llvm/Support/SaveAndRestore.h>

namespace tunectl::frontend {
namespace {

using llvm::dyn_cast;

class Walker {
 public:
  explicit Walker(const clang::FunctionDecl& function) : outermost_(function) {}

  void walk(const clang::Stmt& stmt) {
    reach.nodes.push_back({&stmt, function_});
    if (const auto* expr = dyn_cast<clang::Expr>(&stmt)) noteExpression(*expr);
    if (const auto* declarations = dyn_cast<clang::DeclStmt>(&stmt)) {
      for (const clang::Decl* decl : declarations->decls()) {
        if (const auto* variable = dyn_cast<clang::VarDecl>(decl)) addValue(*variable);
      }
    }
    for (const clang::Stmt* child : stmt.children()) {
      if (child) walk(*child);
    }
  }

  Reach reach;

 private:
  bool add(const clang::NamedDecl& decl) {
    const bool isNew = seen_.insert(decl.getCanonicalDecl()).second;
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
      const clang::VarDecl* variable = variableOf(reference);
      if (variable && function_ != &outermost_) reach.namedByHelpers.insert(variable);
    } else if (const auto* member = dyn_cast<clang::MemberExpr>(&expr)) {
      addValue(*member->getMemberDecl());
      add(*llvm::cast<clang::RecordDecl>(member->getMemberDecl()->getDeclContext()));
    } else if (const auto* trait = dyn_cast<clang::UnaryExprOrTypeTraitExpr>(&expr)) {
      addType(trait->getTypeOfArgument());
    } else if (llvm::isa<clang::ExplicitCastExpr, clang::CompoundLiteralExpr>(expr)) {
      addType(expr.getType());
    } else if (const auto* call = dyn_cast<clang::CallExpr>(&expr)) {
      if (const clang::FunctionDecl* helper = helperCalledBy(*call)) enter(*helper);
    }
  }

  void enter(const clang::FunctionDecl& helper) {
    if (!entered_.insert(&helper).second) return;
    reach.helpers.push_back(&helper);
    const llvm::SaveAndRestore inside(function_, &helper);
    addType(helper.getReturnType());
    for (const clang::ParmVarDecl* parameter : helper.parameters()) addValue(*parameter);
    walk(*helper.getBody());
  }

  void addType(clang::QualType type) {
    if (const auto* copy = type->getAs<clang::TypeOfExprType>();
        copy && types_.insert(copy).second) {
      walk(*copy->getUnderlyingExpr());
    }
    if (const auto* alias = type->getAs<clang::TypedefType>()) {
      if (add(*alias->getDecl())) addType(alias->getDecl()->getUnderlyingType());
    } else if (const clang::ArrayType* array = type->getAsArrayTypeUnsafe()) {
      addType(array->getElementType());
    } else if (type->isPointerType()) {
      addType(type->getPointeeType());
    } else if (const clang::TagDecl* tag = type->getAsTagDecl()) {
      add(*tag);
    }
  }

  void addWhole(clang::QualType type) {
    const clang::RecordDecl* record = type->getBaseElementTypeUnsafe()->getAsRecordDecl();
    if (!record || !reach.copied.insert(record).second) return;
    add(*record);
    for (const clang::FieldDecl* field : record->fields()) {
      addValue(*field);
      addWhole(field->getType());
    }
  }

  const clang::FunctionDecl& outermost_;
  const clang::FunctionDecl* function_ = &outermost_;
  std::set<const clang::Decl*> seen_;
  std::set<const clang::Type*> types_;
  std::set<const clang::FunctionDecl*> entered_;
};

}  // namespace

Reach reachOf(const clang::FunctionDecl& function, std::span<const clang::Stmt* const> statements) {
  Walker walker(function);
  for (const clang::Stmt* stmt : statements) walker.walk(*stmt);
  return std::move(walker.reach);
}

const clang::FunctionDecl* helperCalledBy(const clang::CallExpr& call) {
  const clang::FunctionDecl* callee = call.getDirectCallee();
  const clang::FunctionDecl* helper = callee ? callee->getDefinition() : nullptr;
  return helper && helper->getBody() && libraryNameOf(call).empty() ? helper : nullptr;
}

Extent extentOf(Program& program, const clang::Decl& decl) {
  namespace tok = clang::tok;
  const SourceText& text = program.textAt(decl.getBeginLoc());
  Span span = program.spanOf(decl.getSourceRange());
  const auto endsStatement = [](const RawToken* token) {
    return !token || token->kind == tok::semi || token->kind == tok::l_brace ||
           token->kind == tok::r_brace;
  };
  const RawToken* before = text.tokenBefore(span.begin);
  while (!endsStatement(before)) before = text.tokenBefore(before->begin);
  span.begin = before ? before->end() : 0;

  const auto* function = dyn_cast<clang::FunctionDecl>(&decl);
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
