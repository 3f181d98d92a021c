#include "compiler/harness/definitions.h"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>

#include <clang/AST/ExprCXX.h>
#include <cmath>
#include "compiler/frontend/facts/classes.h"

namespace tunectl::harness {

namespace {

/// Ends the evaluation of definitions that are circular, or very long.
constexpr int kMostSteps = 1000;

std::optional<long double> fold(const clang::Expr& expr, const clang::ASTContext& context) {
  clang::Expr::EvalResult result;
  if (!expr.getType()->isRealType() || !expr.EvaluateAsRValue(result, context)) return std::nullopt;
  if (result.Val.isInt()) return result.Val.getInt().tryExtValue();
  if (!result.Val.isFloat()) return std::nullopt;
  llvm::APFloat value = result.Val.getFloat();
  bool rounded = false;
  value.convert(llvm::APFloat::IEEEdouble(), llvm::APFloat::rmNearestTiesToEven, &rounded);
  return value.convertToDouble();
}

std::optional<long double> apply(clang::BinaryOperatorKind op, long double a, long double b) {
  switch (op) {
    case clang::BO_Add: return a + b;
    case clang::BO_Sub: return a - b;
    case clang::BO_Mul: return a * b;
    case clang::BO_Div: return b == 0 ? std::nullopt : std::optional(a / b);
    case clang::BO_Shl: return b < 0 || b > 62 ? std::nullopt : std::optional(a * std::exp2(b));
    default: return std::nullopt;
  }
}

/// What a loop reads until it meets some constant, as in `while ((c = getopt(...)) != -1)`.
const clang::ValueDecl* sentinelOf(const clang::Expr& condition, const clang::ASTContext& context) {
  const clang::Expr* tested = condition.IgnoreParenImpCasts();
  while (const auto* binary = dyn_cast<clang::BinaryOperator>(tested)) {
    if (!binary->isAssignmentOp() && !fold(*binary->getRHS(), context)) return nullptr;
    if (binary->isAssignmentOp()) return declarationOf(*binary->getLHS());
    if (!binary->isEqualityOp() && !frontend::readsIn(*binary)) return nullptr;
    tested = binary->getLHS()->IgnoreParenImpCasts();
  }
  return declarationOf(*tested);
}

bool isFieldOfElement(const clang::Expr& expr) {
  const clang::Expr* base = expr.IgnoreParenImpCasts();
  while (const auto* member = dyn_cast<clang::MemberExpr>(base)) {
    base = member->getBase()->IgnoreParenImpCasts();
  }
  return isa<clang::ArraySubscriptExpr>(base);
}

}  // namespace

Definitions::Definitions(const frontend::Program& program, const clang::FunctionDecl& kernel)
    : kernel_(kernel), context_(kernel.getASTContext()) {
  const auto visitor = [this](const clang::Stmt& stmt) { note(stmt); };
  for (const clang::FunctionDecl* function : program.definitions) {
    for (const clang::Stmt* part : frontend::partsOf(*function)) walk(part, visitor);
    const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(function);
    if (constructor == nullptr || constructor->isCopyOrMoveConstructor()) continue;
    for (const clang::CXXCtorInitializer* one : constructor->inits()) {
      if (one->getMember()) values_[one->getMember()].push_back(one->getInit());
    }
  }
  for (std::vector<const clang::DeclContext*> scopes = {context_.getTranslationUnitDecl()};
       !scopes.empty();) {
    const clang::DeclContext* scope = scopes.back();
    scopes.pop_back();
    for (const clang::Decl* decl : scope->decls()) {
      if (frontend::isOfLibrary(*decl)) continue;
      if (isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(decl))
        scopes.push_back(llvm::cast<clang::DeclContext>(decl));
      const auto* global = dyn_cast<clang::VarDecl>(decl);
      if (global == nullptr || !global->hasInit() || global->isTemplated()) continue;
      values_[global->getCanonicalDecl()].push_back(global->getInit());
      walk(global->getInit(), visitor);
    }
  }
}

std::vector<const clang::ValueDecl*> Definitions::originsOf(
    const clang::ValueDecl& declaration) const {
  std::vector<const clang::ValueDecl*> origins = {&declaration};
  while (true) {
    std::set<const clang::ValueDecl*> given;
    for (const clang::Expr* value : values_.lookup(origins.back())) {
      const auto* braces = llvm::dyn_cast_or_null<clang::InitListExpr>(value);
      if (braces && braces->getNumInits() == 1) value = braces->getInit(0);
      given.insert(value ? declarationOf(*value->IgnoreParenCasts()) : nullptr);
    }
    if (given.size() != 1 || !*given.begin() || llvm::is_contained(origins, *given.begin()))
      return origins;
    origins.push_back(*given.begin());
  }
}

void Definitions::define(const clang::Expr& target, const clang::Expr* value) {
  if (const clang::ValueDecl* declaration = declarationOf(target)) {
    values_[declaration].push_back(isFieldOfElement(target) ? nullptr : value);
  }
}

void Definitions::noteCall(const clang::FunctionDecl* callee,
                           llvm::ArrayRef<const clang::Expr*> arguments) {
  const clang::FunctionDecl* definition = callee ? callee->getDefinition() : nullptr;
  if (definition == nullptr) return;
  for (const auto [parameter, argument] : llvm::zip(definition->parameters(), arguments)) {
    values_[parameter].push_back(argument);
    if (definition == &kernel_) kernelArguments_.insert(argument->IgnoreParenImpCasts());
  }
}

void Definitions::note(const clang::Stmt& stmt) {
  for (const auto& [field, value] : fieldValuesOf(stmt)) {
    if (!isa<clang::ImplicitValueInitExpr>(value)) values_[field].push_back(value);
  }
  if (isa<clang::DeclStmt>(stmt)) {
    for (const auto& [variable, value] : valuesGivenBy(&stmt)) values_[variable].push_back(value);
  } else if (const auto* binary = dyn_cast<clang::BinaryOperator>(&stmt)) {
    if (!binary->isAssignmentOp()) return;
    define(*binary->getLHS(), binary->isCompoundAssignmentOp() ? nullptr : binary->getRHS());
  } else if (const auto* unary = dyn_cast<clang::UnaryOperator>(&stmt)) {
    const bool escapes =
        unary->getOpcode() == clang::UO_AddrOf && !kernelArguments_.contains(unary);
    if (escapes || unary->isIncrementDecrementOp()) define(*unary->getSubExpr(), nullptr);
  } else if (const auto* call = dyn_cast<clang::CallExpr>(&stmt)) {
    const bool startsWithObject =
        isa<clang::CXXOperatorCallExpr>(call) && frontend::objectOf(*call);
    noteCall(
        calleeOf(call),
        llvm::ArrayRef(call->getArgs(), call->getNumArgs()).drop_front(startsWithObject ? 1 : 0));
  } else if (const auto* made = dyn_cast<clang::CXXConstructExpr>(&stmt)) {
    noteCall(calleeOf(made), {made->getArgs(), made->getNumArgs()});
  }
}

std::optional<long double> Definitions::evaluate(const clang::Expr& expr, int& steps) const {
  if (++steps > kMostSteps) return std::nullopt;
  if (const auto folded = fold(expr, context_)) return folded;
  const clang::Expr* bare = expr.IgnoreParens();
  std::optional<long double> value;
  if (const auto* cast = dyn_cast<clang::CastExpr>(bare)) {
    value = evaluate(*cast->getSubExpr(), steps);
  } else if (const clang::ValueDecl* declaration = declarationOf(*bare)) {
    value = evaluate(values_.lookup(declaration), steps);
  } else if (const auto* binary = dyn_cast<clang::BinaryOperator>(bare)) {
    if (!binary->getType()->isRealType()) return std::nullopt;
    const auto left = evaluate(*binary->getLHS(), steps);
    const auto right = evaluate(*binary->getRHS(), steps);
    if (left && right) value = apply(binary->getOpcode(), *left, *right);
  } else if (const auto* unary = dyn_cast<clang::UnaryOperator>(bare)) {
    if (unary->getOpcode() == clang::UO_Minus || kernelArguments_.contains(unary)) {
      value = evaluate(*unary->getSubExpr(), steps);
      if (value && unary->getOpcode() == clang::UO_Minus) value = -*value;
    }
  }
  return value && expr.getType()->isIntegerType() ? std::trunc(*value) : value;
}

std::optional<long double> Definitions::evaluate(const std::vector<const clang::Expr*>& values,
                                                 int& steps) const {
  std::optional<long double> common;
  for (const clang::Expr* definition : values) {
    const auto value = definition ? evaluate(*definition, steps) : std::nullopt;
    if (!value || (common && *common != *value)) return std::nullopt;
    common = value;
  }
  return common;
}

std::optional<long double> Definitions::constantOf(const clang::ValueDecl& declaration) const {
  std::vector<const clang::Expr*> values = values_.lookup(&declaration);
  const auto* field = dyn_cast<clang::FieldDecl>(&declaration);
  if (values.empty() && field && field->getInClassInitializer())
    values = {field->getInClassInitializer()};
  const clang::SourceManager& sources = context_.getSourceManager();
  const clang::CharSourceRange body = sources.getExpansionRange(kernel_.getSourceRange());
  // What the kernel does to its own parameter, as in `while (n--)`, does not change the call.
  const auto isOwn = [&](const clang::Expr* value) {
    return !value || sources.isPointWithin(sources.getExpansionLoc(value->getExprLoc()),
                                           body.getBegin(), body.getEnd());
  };
  if (isa<clang::ParmVarDecl>(declaration)) std::erase_if(values, isOwn);
  int steps = 0;
  return evaluate(values, steps);
}

std::optional<long double> Definitions::defaultOf(const clang::ValueDecl& declaration) const {
  for (const clang::Expr* value : values_.lookup(&declaration)) {
    if (value == nullptr) continue;
    std::vector<const clang::Expr*> choices = {value};
    if (const auto* choice = dyn_cast<clang::ConditionalOperator>(value->IgnoreParenCasts())) {
      choices = {choice->getTrueExpr(), choice->getFalseExpr()};
    }
    for (const clang::Expr* choice : choices) {
      if (const auto constant = fold(*choice, context_); constant > 0) return constant;
    }
  }
  return std::nullopt;
}

std::optional<long double> Definitions::initialValueOf(const clang::VarDecl& global) const {
  const clang::Expr* value = global.getAnyInitializer();
  return value ? fold(*value, context_) : std::nullopt;
}

std::set<std::string> Definitions::inputsBehindLoops(const Usage& usage) const {
  std::vector<const clang::Expr*> expressions = usage.loopConditions;
  std::set<const clang::ValueDecl*> readIn;
  for (const frontend::Reading& reading : usage.readings) {
    if (!usage.iterators.contains(reading.target)) readIn.insert(reading.target);
  }
  for (const clang::Expr* condition : usage.loopConditions)
    readIn.erase(sentinelOf(*condition, context_));
  std::set<std::string> names;
  std::set<const clang::ValueDecl*> followed;
  while (!expressions.empty()) {
    const clang::Expr* expr = expressions.back();
    expressions.pop_back();
    if (expr == nullptr) continue;
    expr = expr->IgnoreParenImpCasts();
    const auto* variable = llvm::dyn_cast_or_null<clang::VarDecl>(declarationOf(*expr));
    if (variable && frontend::isCommandLine(*variable)) continue;
    const bool isInput = !variable || readIn.contains(variable) ||
                         llvm::is_contained(kernel_.parameters(), variable) ||
                         (variable->hasGlobalStorage() && !usage.iterators.contains(variable));
    if (!isInput) {
      if (followed.insert(variable).second) {
        llvm::append_range(expressions, values_.lookup(variable));
      }
    } else if (const auto name = sizeNameOf(*expr, context_)) {
      if (expr->getType()->isIntegerType()) names.insert(*name);
    } else if (!isa<clang::ArraySubscriptExpr>(expr)) {
      for (const clang::Stmt* child : expr->children()) {
        expressions.push_back(llvm::dyn_cast_or_null<clang::Expr>(child));
      }
    }
  }
  return names;
}

}  // namespace tunectl::harness
