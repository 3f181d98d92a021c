#include "compiler/harness/usage.h"

#include <clang/AST/ASTContext.h>
#include <fmt/format.h>

#include <algorithm>

namespace tunectl::harness {

using llvm::dyn_cast;

std::optional<std::string> sizeNameOf(const clang::Expr& expr, const clang::ASTContext& context) {
  const clang::Expr* bare = expr.IgnoreParenImpCasts();
  if (const clang::ValueDecl* declaration = declarationOf(*bare)) {
    return declaration->getNameAsString();
  }
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(bare)) {
    if (unary->getOpcode() == clang::UO_Deref) return sizeNameOf(*unary->getSubExpr(), context);
  }
  if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(bare)) {
    const auto array = sizeNameOf(*element->getBase(), context);
    const auto index = element->getIdx()->getIntegerConstantExpr(context);
    if (array && index) return fmt::format("{}[{}]", *array, index->getExtValue());
  }
  return std::nullopt;
}

Usage::Usage(const std::vector<const clang::FunctionDecl*>& roots) {
  std::vector<const clang::Stmt*> pending;
  for (const clang::FunctionDecl* root : roots) {
    if (functions.insert(root)) pending.push_back(root->getBody());
    // A size may be named nowhere but in a parameter's extents.
    for (const clang::ParmVarDecl* parameter : root->parameters()) {
      clang::QualType type = parameter->getOriginalType();
      while (type->isVariablyModifiedType() && (type->isArrayType() || type->isPointerType())) {
        const auto* array = root->getASTContext().getAsVariableArrayType(type);
        if (array != nullptr) pending.push_back(array->getSizeExpr());
        type = type->isPointerType() ? type->getPointeeType()
                                     : type->getAsArrayTypeUnsafe()->getElementType();
      }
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
    if (const auto* field = dyn_cast<clang::FieldDecl>(member->getMemberDecl())) {
      fields.insert(field);
    }
  } else if (const auto* cast = dyn_cast<clang::CastExpr>(&stmt)) {
    const clang::ValueDecl* source = declarationOf(*cast->getSubExpr());
    const clang::QualType type = cast->getType();
    if (source && source->getType()->isVoidPointerType() && type->isPointerType() &&
        !type->isVoidPointerType()) {
      pointeeTypes.try_emplace(source, type->getPointeeType());
    }
  } else if (const auto* reference = dyn_cast<clang::DeclRefExpr>(&stmt)) {
    if (const auto* function = dyn_cast<clang::FunctionDecl>(reference->getDecl())) {
      const clang::FunctionDecl* definition = function->getDefinition();
      if (definition && functions.insert(definition)) pending.push_back(definition->getBody());
    } else if (const auto* variable = dyn_cast<clang::VarDecl>(reference->getDecl())) {
      if (variable->hasGlobalStorage() && globals.insert(variable->getCanonicalDecl())) {
        pending.push_back(variable->getAnyInitializer());
      }
    }
  }
}

}  // namespace tunectl::harness
