#include "compiler/frontend/checks/sample_call.h"

#include <llvm/Support/SaveAndRestore.h>

#include <cmath>

#include "compiler/frontend/facts/reach.h"

namespace tunectl::frontend {
namespace {

using llvm::dyn_cast;
using llvm::isa;

struct NoValue {};

Number libraryValue(llvm::StringRef name, const std::vector<Number>& x) {
  static const std::map<llvm::StringRef, Number (*)(Number)> kOfOne = {
      {"sqrt", sqrtl}, {"cbrt", cbrtl}, {"exp", expl},     {"log", logl},   {"sin", sinl},
      {"cos", cosl},   {"tan", tanl},   {"tanh", tanhl},   {"atan", atanl}, {"erf", erfl},
      {"fabs", fabsl}, {"abs", fabsl},  {"floor", floorl}, {"ceil", ceill}};
  static const std::map<llvm::StringRef, Number (*)(Number, Number)> kOfTwo = {
      {"pow", powl}, {"fmin", fminl}, {"fmax", fmaxl}, {"hypot", hypotl}, {"atan2", atan2l}};
  for (const llvm::StringRef stem : {name, name.ends_with("f") ? name.drop_back() : name}) {
    if (x.size() == 1 && kOfOne.contains(stem)) return kOfOne.at(stem)(x[0]);
    if (x.size() == 2 && kOfTwo.contains(stem)) return kOfTwo.at(stem)(x[0], x[1]);
  }
  throw NoValue();
}

class Interpreter {
 public:
  Interpreter(const clang::ASTContext& context, Rounding rounding)
      : context_(context), rounding_(rounding) {}

  Number call(const clang::FunctionDecl& function, const std::vector<Number>& arguments) {
    if (arguments.size() != function.getNumParams()) throw NoValue();
    const llvm::SaveAndRestore frame(variables_, {});
    for (unsigned i = 0; i < arguments.size(); ++i) {
      const clang::ParmVarDecl* parameter = function.getParamDecl(i);
      variables_[parameter] = converted(arguments[i], parameter->getType());
    }
    const std::optional<Number> result = run(function.getBody());
    if (!result) throw NoValue();
    return *result;
  }

 private:
  /// Gives a value once a `return` is reached.
  std::optional<Number> run(const clang::Stmt* stmt) {
    if (!stmt || isa<clang::NullStmt>(stmt)) return std::nullopt;
    if (const auto* exit = dyn_cast<clang::ReturnStmt>(stmt); exit && exit->getRetValue()) {
      return valueOf(*exit->getRetValue());
    }
    if (const auto* branch = dyn_cast<clang::IfStmt>(stmt)) {
      return run(valueOf(*branch->getCond()) != 0 ? branch->getThen() : branch->getElse());
    }
    std::optional<Number> result;
    if (const auto* expr = dyn_cast<clang::Expr>(stmt)) {
      valueOf(*expr);
    } else if (isa<clang::CompoundStmt>(stmt)) {
      for (const clang::Stmt* child : stmt->children()) result = result ? result : run(child);
    } else if (const auto* declarations = dyn_cast<clang::DeclStmt>(stmt)) {
      for (const clang::Decl* decl : declarations->decls()) {
        const auto* variable = dyn_cast<clang::VarDecl>(decl);
        if (variable && variable->hasInit()) variables_[variable] = valueOf(*variable->getInit());
      }
    } else if (const auto loop = loopPartsOf(*stmt); loop && loop->condition) {
      run(loop->init);
      if (isa<clang::DoStmt>(stmt)) result = run(loop->body);
      while (!result && valueOf(*loop->condition) != 0) {
        result = run(loop->body);
        if (!result) run(loop->advance);
      }
    } else {
      throw NoValue();
    }
    return result;
  }

  Number valueOf(const clang::Expr& written) {
    constexpr int kMostSteps = 5000;
    if (++steps_ > kMostSteps) throw NoValue();
    const clang::Expr& expr = *written.IgnoreParens();
    if (expr.getType()->isVoidType() && !expr.HasSideEffects(context_)) return 0;
    if (const auto* literal = dyn_cast<clang::FloatingLiteral>(&expr)) {
      return converted(literal->getValueAsApproximateDouble(), expr.getType());
    }
    if (isa<clang::IntegerLiteral, clang::CharacterLiteral>(expr)) {
      const llvm::APSInt bits = expr.EvaluateKnownConstInt(context_);
      return bits.isSigned() ? Number(bits.getSExtValue()) : Number(bits.getZExtValue());
    }
    if (isa<clang::DeclRefExpr>(expr) && variables_.contains(variableOf(&expr))) {
      return variables_.at(variableOf(&expr));
    }
    if (const auto* cast = dyn_cast<clang::CastExpr>(&expr)) {
      const Number value = valueOf(*cast->getSubExpr());
      return expr.getType()->isVoidType() ? 0 : converted(value, expr.getType());
    }
    if (const auto* choice = dyn_cast<clang::ConditionalOperator>(&expr)) {
      return valueOf(valueOf(*choice->getCond()) != 0 ? *choice->getTrueExpr()
                                                      : *choice->getFalseExpr());
    }
    if (const auto* operation = dyn_cast<clang::UnaryOperator>(&expr)) return unary(*operation);
    if (const auto* operation = dyn_cast<clang::BinaryOperator>(&expr)) return binary(*operation);
    if (const auto* invocation = dyn_cast<clang::CallExpr>(&expr)) {
      std::vector<Number> arguments;
      for (const clang::Expr* argument : invocation->arguments()) {
        arguments.push_back(valueOf(*argument));
      }
      const clang::FunctionDecl* helper = helperCalledBy(*invocation);
      return converted(
          helper ? call(*helper, arguments) : libraryValue(libraryNameOf(*invocation), arguments),
          expr.getType());
    }
    // As `assert` has it.
    const auto* block = dyn_cast<clang::StmtExpr>(&expr);
    if (block && expr.getType()->isVoidType() && !run(block->getSubStmt())) return 0;
    throw NoValue();
  }

  Number unary(const clang::UnaryOperator& expr) {
    const Number value = valueOf(*expr.getSubExpr());
    if (expr.isIncrementDecrementOp()) {
      const Number stored = store(*expr.getSubExpr(), value + (expr.isIncrementOp() ? 1 : -1));
      return expr.isPostfix() ? value : stored;
    }
    switch (expr.getOpcode()) {
      case clang::UO_Plus: return value;
      case clang::UO_Minus: return converted(-value, expr.getType());
      case clang::UO_Not: return converted(-value - 1, expr.getType());
      case clang::UO_LNot: return value == 0 ? 1 : 0;
      default: throw NoValue();
    }
  }

  Number binary(const clang::BinaryOperator& expr) {
    const clang::Expr& left = *expr.getLHS();
    const clang::Expr& right = *expr.getRHS();
    if (expr.getOpcode() == clang::BO_Assign) return store(left, valueOf(right));
    const Number a = valueOf(left);
    if (expr.isCommaOp()) return valueOf(right);
    if (expr.isLogicalOp()) {
      const bool isDecided = (a != 0) == (expr.getOpcode() == clang::BO_LOr);
      return (isDecided ? a : valueOf(right)) != 0 ? 1 : 0;
    }
    const auto* compound = dyn_cast<clang::CompoundAssignOperator>(&expr);
    if (!compound) return applied(expr.getOpcode(), a, valueOf(right), left.getType());
    const clang::QualType type = compound->getComputationLHSType();
    return store(left, applied(clang::BinaryOperator::getOpForCompoundAssignment(expr.getOpcode()),
                               converted(a, type), valueOf(right), type));
  }

  Number applied(clang::BinaryOperatorKind op, Number a, Number b, clang::QualType type) const {
    switch (op) {
      case clang::BO_LT: return a < b ? 1 : 0;
      case clang::BO_GT: return a > b ? 1 : 0;
      case clang::BO_LE: return a <= b ? 1 : 0;
      case clang::BO_GE: return a >= b ? 1 : 0;
      case clang::BO_EQ: return a == b ? 1 : 0;
      case clang::BO_NE: return a != b ? 1 : 0;
      case clang::BO_Add: return converted(a + b, type);
      case clang::BO_Sub: return converted(a - b, type);
      case clang::BO_Mul: return converted(a * b, type);
      case clang::BO_Div: return converted(a / b, type);
      case clang::BO_Rem: return converted(fmodl(a, b), type);
      case clang::BO_Shl: return converted(a * powerOfTwo(b, type), type);
      case clang::BO_Shr: return floorl(a / powerOfTwo(b, type));
      case clang::BO_And: return static_cast<int64_t>(a) & static_cast<int64_t>(b);
      case clang::BO_Or: return static_cast<int64_t>(a) | static_cast<int64_t>(b);
      case clang::BO_Xor: return static_cast<int64_t>(a) ^ static_cast<int64_t>(b);
      default: throw NoValue();
    }
  }

  Number powerOfTwo(Number shift, clang::QualType type) const {
    if (shift < 0 || shift >= context_.getIntWidth(type)) throw NoValue();
    return exp2l(shift);
  }

  Number store(const clang::Expr& target, Number value) {
    const clang::VarDecl* variable = variableOf(&target);
    if (!variable || !variable->hasLocalStorage()) throw NoValue();
    return variables_[variable] = converted(value, target.getType());
  }

  Number converted(Number value, clang::QualType type) const {
    if (!std::isfinite(value) || !(type->isIntegerType() || type->isRealFloatingType())) {
      throw NoValue();
    }
    if (type->isBooleanType()) return value != 0 ? 1 : 0;
    if (type->isRealFloatingType()) {
      if (rounding_ == Rounding::Never) return value;
      return context_.getTypeSize(type) <= 32 ? static_cast<float>(value)
                                              : static_cast<double>(value);
    }
    // Past this, a product may have lost bits.
    const Number exact = exp2l(63);
    const Number values = exp2l(context_.getIntWidth(type));
    value = truncl(value);
    if (fabsl(value) >= exact) throw NoValue();
    if (type->isUnsignedIntegerType()) value -= floorl(value / values) * values;
    if (value >= std::min(exact, type->isUnsignedIntegerType() ? values : values / 2) ||
        value < -values / 2) {
      throw NoValue();
    }
    return value;
  }

  const clang::ASTContext& context_;
  const Rounding rounding_;
  std::map<const clang::VarDecl*, Number> variables_;
  int steps_ = 0;
};

}  // namespace

std::optional<Number> sampleCall(const clang::FunctionDecl& function,
                                 const std::vector<Number>& arguments, Rounding rounding) {
  try {
    return Interpreter(function.getASTContext(), rounding).call(function, arguments);
  } catch (const NoValue&) {
    return std::nullopt;
  }
}

}  // namespace tunectl::frontend
