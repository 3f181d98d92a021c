#include "compiler/frontend/facts/estimates.h"

#include <fmt/core.h>

#include "compiler/frontend/facts/names.h"
#include "compiler/frontend/facts/read_in.h"
#include "compiler/frontend/facts/types.h"

namespace tunectl::frontend {
namespace {

/// The harness gives such a local its value, as it does a parameter.
bool isReadIn(const VarDecl& local) {
  const FunctionDecl* owner = ownerOf(local);
  return owner && std::ranges::count(readingsIn(*owner), &local, &Reading::target) > 0;
}

/// Variables can be defined by each other, so the work is bounded.
struct Estimator {
  Program& program;
  int budget = 200;

  ir::Expr of(const VarDecl& variable) {
    if (!variable.getType().getNonReferenceType()->isIntegerType()) return nullptr;
    if (variable.isLocalVarDecl() && isReadIn(variable)) {
      return ir::variable(variable.getNameAsString());
    }
    const clang::Expr* initial = initializerOf(variable);
    if (variable.getType().isConstQualified() && initial) return of(*initial);
    if (!variable.isLocalVarDecl()) return ir::variable(variable.getNameAsString());
    const clang::Expr* first = ownerOf(variable) ? program.usesOf(variable).firstValue : nullptr;
    return first ? of(*first) : nullptr;
  }

  ir::Expr of(const clang::Expr& written) {
    if (--budget < 0) return nullptr;
    if (const auto constant = written.getIntegerConstantExpr(program.context)) {
      return ir::integer(constant->getExtValue());
    }
    const clang::Expr* expr = written.IgnoreParenCasts();
    if (const VarDecl* variable = variableOf(expr)) return of(*variable);
    if (const auto length = lengthNameOf(*expr)) return ir::variable(*length);
    if (const clang::Expr* result = resultOfGetter(*expr)) return of(*result);
    if (const auto* list = dyn_cast<clang::InitListExpr>(expr))
      return list->getNumInits() == 1 ? of(*list->getInit(0)) : nullptr;
    if (const auto* member = dyn_cast<clang::MemberExpr>(expr)) {
      return ir::variable(member->getMemberDecl()->getNameAsString());
    }
    if (const auto* subscript = dyn_cast<clang::ArraySubscriptExpr>(expr)) {
      const VarDecl* array = variableOf(subscript->getBase());
      const auto index = subscript->getIdx()->getIntegerConstantExpr(program.context);
      if (!array || !index) return nullptr;
      return ir::variable(fmt::format("{}[{}]", *array, index->getExtValue()));
    }
    if (const clang::Expr* pointer = operandOf(expr, clang::UO_Deref)) {
      return variableOf(pointer) ? ir::variable(variableOf(pointer)->getNameAsString()) : nullptr;
    }
    if (const clang::Expr* negated = operandOf(expr, clang::UO_Minus)) {
      const ir::Expr operand = of(*negated);
      return operand ? ir::unary(ir::Op::Negate, operand) : nullptr;
    }
    const auto* binary = dyn_cast<clang::BinaryOperator>(expr);
    if (!binary || !(binary->isAdditiveOp() || binary->isMultiplicativeOp())) return nullptr;
    const ir::Expr left = of(*binary->getLHS());
    const ir::Expr right = of(*binary->getRHS());
    return left && right ? ir::binary(operatorOf(*binary), left, right) : nullptr;
  }
};

}  // namespace

ir::Expr estimateOf(Program& program, const clang::Expr& expr) {
  return Estimator{program}.of(expr);
}

ir::Expr estimateOf(Program& program, const VarDecl& variable) {
  return Estimator{program}.of(variable);
}

}  // namespace tunectl::frontend
