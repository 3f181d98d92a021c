#include "compiler/frontend/facts/estimates.h"

#include <fmt/core.h>

#include "compiler/frontend/facts/read_in.h"

namespace tunectl::frontend {
namespace {

using llvm::dyn_cast;

/// The harness gives such a local its value, as it does a parameter.
bool isReadIn(const clang::VarDecl& local) {
  const clang::FunctionDecl* owner = ownerOf(local);
  return owner != nullptr && llvm::any_of(readingsIn(*owner), [&](const Reading& reading) {
           return reading.target == &local;
         });
}

/// Variables can be defined by each other, so the work is bounded.
class Estimator {
 public:
  explicit Estimator(Program& program) : program_(program) {}

  ir::Expr of(const clang::VarDecl& variable) {
    if (!variable.getType()->isIntegerType()) return nullptr;
    if (variable.isLocalVarDecl() && isReadIn(variable)) {
      return ir::variable(variable.getNameAsString());
    }
    const clang::Expr* initial = variable.getAnyInitializer();
    if (variable.getType().isConstQualified() && initial) return of(*initial);
    if (!variable.isLocalVarDecl()) return ir::variable(variable.getNameAsString());
    const clang::FunctionDecl* owner = ownerOf(variable);
    const clang::Expr* first = owner ? program_.usageOf(*owner).of(variable).firstValue : nullptr;
    return first ? of(*first) : nullptr;
  }

  ir::Expr of(const clang::Expr& written) {
    if (--budget_ < 0) return nullptr;
    if (const auto constant = written.getIntegerConstantExpr(program_.context)) {
      return ir::integer(constant->getExtValue());
    }
    const clang::Expr* expr = written.IgnoreParenCasts();
    if (const clang::VarDecl* variable = variableOf(expr)) return of(*variable);
    if (const auto* member = dyn_cast<clang::MemberExpr>(expr)) {
      return ir::variable(member->getMemberDecl()->getNameAsString());
    }
    if (const auto* subscript = dyn_cast<clang::ArraySubscriptExpr>(expr)) {
      const clang::VarDecl* array = variableOf(subscript->getBase());
      const auto index = subscript->getIdx()->getIntegerConstantExpr(program_.context);
      if (!array || !index) return nullptr;
      return ir::variable(fmt::format("{}[{}]", array->getNameAsString(), index->getExtValue()));
    }
    if (const auto* unary = dyn_cast<clang::UnaryOperator>(expr)) return ofUnary(*unary);
    const auto* binary = dyn_cast<clang::BinaryOperator>(expr);
    return binary ? ofBinary(*binary) : nullptr;
  }

 private:
  ir::Expr ofUnary(const clang::UnaryOperator& unary) {
    const clang::VarDecl* pointer = variableOf(unary.getSubExpr());
    if (unary.getOpcode() == clang::UO_Deref && pointer) {
      return ir::variable(pointer->getNameAsString());
    }
    const ir::Expr operand =
        unary.getOpcode() == clang::UO_Minus ? of(*unary.getSubExpr()) : nullptr;
    return operand ? ir::unary(ir::Op::Negate, operand) : nullptr;
  }

  ir::Expr ofBinary(const clang::BinaryOperator& binary) {
    static const std::map<clang::BinaryOperatorKind, ir::Op> operators = {
        {clang::BO_Add, ir::Op::Add},
        {clang::BO_Sub, ir::Op::Subtract},
        {clang::BO_Mul, ir::Op::Multiply},
        {clang::BO_Div, ir::Op::Divide},
        {clang::BO_Rem, ir::Op::Remainder}};
    const auto op = operators.find(binary.getOpcode());
    if (op == operators.end()) return nullptr;
    const ir::Expr left = of(*binary.getLHS());
    const ir::Expr right = of(*binary.getRHS());
    return left && right ? ir::binary(op->second, left, right) : nullptr;
  }

  Program& program_;
  int budget_ = 200;
};

}  // namespace

ir::Expr estimateOf(Program& program, const clang::Expr& expr) {
  return Estimator(program).of(expr);
}

ir::Expr estimateOf(Program& program, const clang::VarDecl& variable) {
  return Estimator(program).of(variable);
}

}  // namespace tunectl::frontend
