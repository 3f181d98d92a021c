#include "compiler/frontend/checks/build_checks.h"

#include <fmt/format.h>
#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "compiler/frontend/facts/names.h"
#include "compiler/frontend/facts/types.h"

namespace tunectl::frontend {
namespace {

/// Holds every value of C's real types.
using Number = long double;

enum class Rounding : uint8_t { ToEachType, Never };

/// The function touches more than its own scalars, runs for long, or does what C leaves undefined.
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

/// Finds what a function of numbers returns. Throws NoValue.
struct Interpreter {
  const clang::ASTContext& context;
  const Rounding rounding;
  std::map<const clang::ValueDecl*, Number> variables;
  int steps = 0;

  Number call(const FunctionDecl& function, const std::vector<Number>& arguments) {
    if (arguments.size() != function.getNumParams()) throw NoValue();
    const llvm::SaveAndRestore frame(variables, {});
    for (unsigned i = 0; i < arguments.size(); ++i) {
      const clang::ParmVarDecl* parameter = function.getParamDecl(i);
      variables[parameter] = converted(arguments[i], parameter->getType());
    }
    const std::optional<Number> result = run(function.getBody());
    if (!result) throw NoValue();
    return *result;
  }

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
    } else if (isa<clang::DeclStmt>(stmt)) {
      for (const auto& [variable, value] : valuesGivenBy(stmt))
        variables[variable] = valueOf(*value);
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
    if (++steps > kMostSteps) throw NoValue();
    const clang::Expr& expr = *written.IgnoreParens();
    if (expr.getType()->isVoidType() && !expr.HasSideEffects(context)) return 0;
    if (const auto* literal = dyn_cast<clang::FloatingLiteral>(&expr)) {
      return converted(literal->getValueAsApproximateDouble(), expr.getType());
    }
    if (isa<clang::IntegerLiteral, clang::CharacterLiteral>(expr)) {
      const llvm::APSInt bits = expr.EvaluateKnownConstInt(context);
      return bits.isSigned() ? Number(bits.getSExtValue()) : Number(bits.getZExtValue());
    }
    if (isa<clang::DeclRefExpr>(expr) && variables.contains(variableOf(&expr))) {
      return variables.at(variableOf(&expr));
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
      const auto arguments =
          mapped(invocation->arguments(), [&](auto* one) { return valueOf(*one); });
      const FunctionDecl* helper = helperCalledBy(*invocation);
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
    const QualType type = compound->getComputationLHSType();
    return store(left, applied(clang::BinaryOperator::getOpForCompoundAssignment(expr.getOpcode()),
                               converted(a, type), valueOf(right), type));
  }

  Number applied(clang::BinaryOperatorKind op, Number a, Number b, QualType type) const {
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

  Number powerOfTwo(Number shift, QualType type) const {
    if (shift < 0 || shift >= context.getIntWidth(type)) throw NoValue();
    return exp2l(shift);
  }

  Number store(const clang::Expr& target, Number value) {
    const VarDecl* variable = variableOf(&target);
    if (!variable || !variable->hasLocalStorage()) throw NoValue();
    return variables[variable] = converted(value, target.getType());
  }

  Number converted(Number value, QualType type) const {
    if (!std::isfinite(value) || !(type->isIntegerType() || type->isRealFloatingType())) {
      throw NoValue();
    }
    if (type->isBooleanType()) return value != 0 ? 1 : 0;
    if (type->isRealFloatingType()) {
      if (rounding == Rounding::Never) return value;
      return context.getTypeSize(type) <= 32 ? static_cast<float>(value)
                                             : static_cast<double>(value);
    }
    // Past this, a product may have lost bits.
    const Number exact = exp2l(63);
    const Number values = exp2l(context.getIntWidth(type));
    value = truncl(value);
    if (fabsl(value) >= exact) throw NoValue();
    if (type->isUnsignedIntegerType()) value -= floorl(value / values) * values;
    if (value >= std::min(exact, type->isUnsignedIntegerType() ? values : values / 2) ||
        value < -values / 2) {
      throw NoValue();
    }
    return value;
  }
};

// Irregular, so that none lies on a threshold where rounding would decide.
constexpr std::array kReals = {0.3719, -1.6183, 2.7293, 0.8317, 1234.57, -0.0713, 41.137};
constexpr std::array kIntegers = {3, 7, 113, 1, 29, 12, 58};

std::string_view scalarSpellingOf(QualType type) {
  const auto scalar = findScalar(type);
  return scalar && !ir::isComplex(*scalar) && !type->isEnumeralType() ? ir::spelling(*scalar) : "";
}

std::string textOf(Number value, QualType type) {
  return type->isIntegerType()
             ? fmt::format("({}){}", scalarSpellingOf(type), static_cast<int64_t>(value))
             : fmt::format("({}){}", scalarSpellingOf(type), static_cast<double>(value));
}

/// A C statement that calls `stale` if the compiler knows the helper to give another value for the
/// sample. Empty where there is no value, or where fusing and reordering would disturb it.
std::string testOf(const FunctionDecl& helper, size_t sample, const std::string& stale) {
  std::vector<Number> arguments;
  std::vector<std::string> texts;
  for (const clang::ParmVarDecl* parameter : helper.parameters()) {
    const size_t which = (sample + arguments.size() * (1 + sample % 3)) % kReals.size();
    arguments.push_back(parameter->getType()->isIntegerType() ? kIntegers[which] : kReals[which]);
    texts.push_back(textOf(arguments.back(), parameter->getType()));
  }
  Number value = 0;
  Number unrounded = 0;
  try {
    value = Interpreter{helper.getASTContext(), Rounding::ToEachType}.call(helper, arguments);
    unrounded = Interpreter{helper.getASTContext(), Rounding::Never}.call(helper, arguments);
  } catch (const NoValue&) {
    return "";
  }
  const QualType type = helper.getReturnType();
  const Number relative = findScalar(type) == ir::Scalar::Float ? 1e-4 : 1e-10;
  const Number margin = type->isIntegerType() ? 0 : relative * std::max(fabsl(value), 1e-20L);
  constexpr int kSafety = 100;
  if (fabsl(value - unrounded) * kSafety > margin) return "";
  const std::string differs =
      type->isIntegerType()
          ? "tunectl_is != " + textOf(value, type)
          : fmt::format("(tunectl_is < {} || tunectl_is > {})", textOf(value - margin, type),
                        textOf(value + margin, type));
  return fmt::format("tunectl_is = {}({}); if (__builtin_constant_p(tunectl_is) && {}) {}(); ",
                     helper.getASTContext().getLangOpts().CPlusPlus ? "::" + writtenNameOf(helper)
                                                                    : helper.getNameAsString(),
                     fmt::join(texts, ", "), differs, stale);
}

/// A C condition: the macros in the helper and in those that it calls are as they were. Tuned code
/// follows some of them, which then explain other values. Nothing if the site cannot tell.
std::optional<std::string> hasSameMacros(BuildChecks& checks, const FunctionDecl& helper) {
  const clang::Stmt* body = helper.getBody();
  auto functions = reachOf(helper, {&body, 1}).helpers;
  functions.insert(&helper);
  std::set<std::string> conditions;
  for (const FunctionDecl* function : functions) {
    const Span span = checks.program.spanOf(function->getSourceRange());
    for (const MacroUse* use : checks.program.textAt(function->getBeginLoc()).macroUsesIn(span)) {
      if (checks.program.isSystemMacro(*use->definition)) continue;
      if (!checks.canTest(*use)) return std::nullopt;
      conditions.insert(" && " + checks.isUnchanged(*use));
    }
  }
  return fmt::to_string(fmt::join(conditions, ""));
}

}  // namespace

void checkHeaderHelper(BuildChecks& checks, const FunctionDecl& helper) {
  const std::string name = helper.getNameAsString();
  std::vector<std::string_view> types = {scalarSpellingOf(helper.getReturnType())};
  for (const auto* parameter : helper.parameters())
    types.push_back(scalarSpellingOf(parameter->getType()));
  if (checks.program.isInMainFile(helper.getLocation()) || contains(types, "") ||
      !helper.hasPrototype() || isa<clang::CXXMethodDecl>(helper) ||
      helper.isTemplateInstantiation() || helper.getFriendObjectKind() != clang::Decl::FOK_None ||
      !checks.site.sees(helper) || checks.site.macro(name)) {
    return;
  }
  if (types.size() == 1) types.emplace_back("void");
  const std::string type =
      fmt::format("{}({})", types[0], fmt::join(std::span(types).subspan(1), ", "));
  // In C++ the name may have overloads.
  if (!checks.program.isCpp())
    checks.symbols.require(checks.program.hasType(name, type), name + " has another type");

  const std::string stale = "tunectl_stale_" + name;
  std::string tests;
  const size_t samples = helper.param_empty() ? 1 : kReals.size();
  for (size_t sample = 0; sample < samples; ++sample) tests += testOf(helper, sample, stale);
  const std::optional<std::string> sameMacros = hasSameMacros(checks, helper);
  if (tests.empty() || !sameMacros) return;
  // The calls are compiled and never run, since an edited helper may not accept the samples.
  checks.symbols.require(
      fmt::format(
          "__extension__({{ extern void {0}(void) __attribute__((__error__(\"{1} has been "
          "edited since this file was tuned: generate the file again with tunectl\"))); int "
          "tunectl_never = 0; __asm__(\"\" : \"+r\"(tunectl_never)); if (tunectl_never{2}) "
          "{{ {3} tunectl_is; {4}}} 1; }})",
          stale, name, *sameMacros, types[0], tests),
      name + " has been edited");
}

}  // namespace tunectl::frontend
