#include "compiler/harness/usage.h"

#include <clang/AST/ASTContext.h>
#include <fmt/format.h>

namespace tunectl::harness {

frontend::GivenValues fieldValuesOf(const clang::Stmt& stmt) {
  const auto* list = dyn_cast<clang::InitListExpr>(&stmt);
  if (list == nullptr || !list->getType()->isStructureType()) return {};
  frontend::GivenValues values;
  for (const clang::FieldDecl* field : list->getType()->getAsRecordDecl()->fields()) {
    if (field->isUnnamedBitField() || values.size() == list->getNumInits()) continue;
    values.emplace_back(field, list->getInit(values.size()));
  }
  return values;
}

std::optional<std::string> sizeNameOf(const clang::Expr& expr, const clang::ASTContext& context) {
  const clang::Expr* bare = expr.IgnoreParenImpCasts();
  if (const clang::ValueDecl* declaration = declarationOf(*bare)) {
    return declaration->getNameAsString();
  }
  if (const auto* pointer = frontend::operandOf(bare, clang::UO_Deref))
    return sizeNameOf(*pointer, context);
  if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(bare)) {
    const auto array = sizeNameOf(*element->getBase(), context);
    const auto index = element->getIdx()->getIntegerConstantExpr(context);
    if (array && index) return fmt::format("{}[{}]", *array, index->getExtValue());
  }
  return std::nullopt;
}

std::string givenSymbol(const std::string& name) { return "tunectl_given_" + name; }

clang::QualType givenType(const clang::ValueDecl& target) {
  const clang::ASTContext& context = target.getASTContext();
  return target.getType()->isIntegerType() ? context.LongTy : context.DoubleTy;
}

Usage::Usage(const std::vector<const clang::FunctionDecl*>& roots) {
  std::vector<const clang::Stmt*> pending;
  for (const clang::FunctionDecl* root : roots) {
    if (functions.insert(root)) pending.push_back(root->getBody());
    // A size may be named nowhere but in a parameter's extents.
    for (const clang::ParmVarDecl* parameter : root->parameters()) {
      llvm::append_range(pending, frontend::variableExtentsOf(parameter->getOriginalType()));
    }
  }
  for (size_t next = 0; next < pending.size(); ++next) {
    walk(pending[next], [&](const clang::Stmt& stmt) { note(stmt, pending); });
  }
  for (const clang::FunctionDecl* function : functions) {
    llvm::append_range(readings, frontend::readingsIn(*function));
  }
}

void Usage::note(const clang::Stmt& stmt, std::vector<const clang::Stmt*>& pending) {
  if (const auto loop = frontend::loopPartsOf(stmt); loop && loop->condition) {
    loopConditions.push_back(loop->condition);
    if (const auto* start = llvm::dyn_cast_or_null<clang::BinaryOperator>(loop->init)) {
      iterators.insert(declarationOf(*start->getLHS()));
    }
  } else if (const auto* branch = dyn_cast<clang::IfStmt>(&stmt)) {
    walk(branch->getCond(), [&](const clang::Stmt& part) {
      const auto* element = dyn_cast<clang::ArraySubscriptExpr>(&part);
      const clang::ValueDecl* array = element ? declarationOf(*element->getBase()) : nullptr;
      if (array && element->getIdx()->isIntegerConstantExpr(array->getASTContext())) {
        testedArrays.insert(array);
      }
    });
  } else if (const auto* member = dyn_cast<clang::MemberExpr>(&stmt)) {
    fields.insert(llvm::cast<clang::FieldDecl>(member->getMemberDecl()));
  } else if (const auto* cast = dyn_cast<clang::CastExpr>(&stmt)) {
    const clang::ValueDecl* source = declarationOf(*cast->getSubExpr());
    const clang::QualType type = cast->getType();
    if (source && source->getType()->isVoidPointerType() && type->isPointerType() &&
        !type->isVoidPointerType()) {
      pointeeTypes.try_emplace(source, type->getPointeeType());
    }
  } else if (const auto* function = namedBy<clang::FunctionDecl>(&stmt)) {
    const clang::FunctionDecl* definition = function->getDefinition();
    if (definition && functions.insert(definition)) pending.push_back(definition->getBody());
  } else if (const auto* variable = namedBy<clang::VarDecl>(&stmt)) {
    if (variable->hasGlobalStorage() && globals.insert(variable->getCanonicalDecl())) {
      pending.push_back(variable->getAnyInitializer());
    }
  }
}

}  // namespace tunectl::harness
