#include "compiler/harness/usage.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <fmt/format.h>
#include "compiler/frontend/facts/classes.h"
#include "compiler/frontend/facts/names.h"
#include "compiler/frontend/facts/types.h"

namespace tunectl::harness {

frontend::GivenValues fieldValuesOf(const clang::Stmt& stmt) {
  const auto* list = dyn_cast<clang::InitListExpr>(&stmt);
  const auto* derived = list ? list->getType()->getAsCXXRecordDecl() : nullptr;
  if (list == nullptr || !list->getType()->isStructureOrClassType() || list->isTransparent() ||
      (derived && derived->getNumBases() > 0))
    return {};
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
  if (auto length = frontend::lengthNameOf(*bare)) return length;
  if (const clang::Expr* result = frontend::resultOfGetter(*bare))
    return sizeNameOf(*result, context);
  if (const auto* pointer = frontend::operandOf(bare, clang::UO_Deref))
    return sizeNameOf(*pointer, context);
  if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(bare)) {
    const auto array = sizeNameOf(*element->getBase(), context);
    const auto index = element->getIdx()->getIntegerConstantExpr(context);
    if (array && index) return fmt::format("{}[{}]", *array, index->getExtValue());
  }
  return std::nullopt;
}

ir::Expr extentOf(const clang::Expr& expr, const clang::ASTContext& context) {
  clang::Expr::EvalResult constant;
  if (!expr.isValueDependent() && expr.EvaluateAsInt(constant, context)) {
    return ir::integer(constant.Val.getInt().getExtValue());
  }
  const clang::Expr* bare = expr.IgnoreParenCasts();
  if (!bare->getType()->isIntegerType()) return nullptr;
  if (const auto name = sizeNameOf(*bare, context)) return ir::variable(*name);
  const auto* binary = dyn_cast<clang::BinaryOperator>(bare);
  if (binary == nullptr || binary->getOpcode() == clang::BO_Rem ||
      !(binary->isAdditiveOp() || binary->isMultiplicativeOp())) {
    return nullptr;
  }
  const ir::Expr left = extentOf(*binary->getLHS(), context);
  const ir::Expr right = extentOf(*binary->getRHS(), context);
  return left && right ? ir::binary(frontend::operatorOf(*binary), left, right) : nullptr;
}

clang::QualType objectTypeOf(const clang::FunctionDecl& function) {
  const auto* method = dyn_cast<clang::CXXMethodDecl>(&function);
  if (method == nullptr || !method->isInstance()) return {};
  const clang::ASTContext& context = function.getASTContext();
  const clang::QualType object = method->getFunctionObjectParameterType();
  return method->getRefQualifier() == clang::RQ_RValue ? context.getRValueReferenceType(object)
                                                       : context.getLValueReferenceType(object);
}

std::string givenSymbol(const std::string& name) { return "tunectl_given_" + name; }

clang::QualType givenType(const clang::ValueDecl& target) {
  const clang::ASTContext& context = target.getASTContext();
  return target.getType()->isIntegerType() ? context.LongTy : context.DoubleTy;
}

Usage::Usage(const std::vector<const clang::FunctionDecl*>& roots)
    : context_(roots.at(0)->getASTContext()) {
  std::vector<const clang::Stmt*> pending;
  for (const clang::FunctionDecl* root : roots) {
    enter(root, pending);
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

void Usage::enter(const clang::FunctionDecl* function, std::vector<const clang::Stmt*>& pending) {
  const clang::FunctionDecl* definition = function ? function->getDefinition() : nullptr;
  if (definition == nullptr || !definition->getBody() || !entered_.insert(definition).second)
    return;
  if (!context_.getLangOpts().CPlusPlus ||
      !(frontend::isOfLibrary(*definition) || definition->isDefaulted()))
    functions.insert(definition);
  llvm::append_range(pending, frontend::partsOf(*definition));
}

void Usage::noteLengths(const clang::Stmt& stmt) {
  const auto equate = [&](const std::optional<std::string>& name, const ir::Expr& value) {
    if (!name || !value || ir::mentions(value, *name)) return;
    const auto isDerived = [&](const ir::Expr& node) { return lengths.contains(node->name); };
    if (!ir::anyOf(value, isDerived)) lengths.try_emplace(*name, value);
  };
  if (const auto* test = dyn_cast<clang::BinaryOperator>(&stmt); test && test->isEqualityOp()) {
    for (const auto& [one, other] :
         {std::pair(test->getRHS(), test->getLHS()), std::pair(test->getLHS(), test->getRHS())}) {
      const auto name = frontend::lengthNameOf(*one);
      // A test for none catches a special case.
      if (name && !other->isIntegerConstantExpr(context_)) equate(name, extentOf(*other, context_));
    }
  }
  const auto* store = dyn_cast<clang::CXXOperatorCallExpr>(&stmt);
  if (!store || store->getOperator() != clang::OO_Equal ||
      !frontend::isPlainVector(store->getType()))
    return;
  const clang::ValueDecl* to = declarationOf(*store->getArg(0));
  const clang::ValueDecl* from = declarationOf(*store->getArg(1));
  for (int depth = 0; to && from && depth < 3; ++depth) {
    equate(frontend::lengthNameOf(frontend::containerNameOf(*from), depth),
           ir::variable(frontend::lengthNameOf(frontend::containerNameOf(*to), depth)));
  }
}

void Usage::note(const clang::Stmt& stmt, std::vector<const clang::Stmt*>& pending) {
  const bool isUsers = !context_.getLangOpts().CPlusPlus ||
                       !context_.getSourceManager().isInSystemHeader(
                           context_.getSourceManager().getExpansionLoc(stmt.getBeginLoc()));
  if (isUsers) noteLengths(stmt);
  enter(calleeOf(&stmt), pending);
  if (const auto loop = frontend::loopPartsOf(stmt); loop && loop->condition && isUsers) {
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
    if (const auto* field = dyn_cast<clang::FieldDecl>(member->getMemberDecl()))
      fields.insert(field);
    if (const clang::VarDecl* shared = frontend::variableOf(member)) globals.insert(shared);
  } else if (const auto* cast = dyn_cast<clang::CastExpr>(&stmt)) {
    const clang::ValueDecl* source = declarationOf(*cast->getSubExpr());
    const clang::QualType type = cast->getType();
    if (source && source->getType()->isVoidPointerType() && type->isPointerType() &&
        !type->isVoidPointerType()) {
      pointeeTypes.try_emplace(source, type->getPointeeType());
    }
  } else if (const auto* function = namedBy<clang::FunctionDecl>(&stmt)) {
    enter(function, pending);
  } else if (const auto* variable = namedBy<clang::VarDecl>(&stmt)) {
    if (variable->hasGlobalStorage() && globals.insert(variable->getCanonicalDecl())) {
      pending.push_back(variable->getAnyInitializer());
    }
  }
}

}  // namespace tunectl::harness
