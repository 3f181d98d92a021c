// Translator: calls of the C library, and of the file's own functions.

#include <fmt/core.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/SaveAndRestore.h>

#include "compiler/frontend/translate/translator.h"
#include "compiler/ir/failures.h"

namespace tunectl::frontend {
namespace {

/// Functions of their arguments alone, which gcc and clang both have as builtins.
bool isPure(llvm::StringRef name) {
  static const llvm::StringSet<> inThreePrecisions = {
      "acos",      "acosh", "asin",  "asinh",     "atan",    "atan2", "atanh", "cbrt",
      "ceil",      "cos",   "cosh",  "erf",       "erfc",    "exp",   "exp2",  "expm1",
      "copysign",  "fabs",  "fdim",  "floor",     "fma",     "fmax",  "fmin",  "fmod",
      "hypot",     "ilogb", "ldexp", "llrint",    "llround", "log",   "log10", "log1p",
      "log2",      "logb",  "lrint", "lround",    "pow",     "rint",  "round", "nearbyint",
      "nextafter", "sin",   "sinh",  "remainder", "scalbn",  "sqrt",  "tan",   "tanh",
      "tgamma",    "trunc", "cabs",  "carg",      "cimag",   "creal", "conj",  "ccos",
      "cexp",      "clog",  "cpow",  "csin",      "csqrt",   "ctan",  "ccosh", "csinh",
      "ctanh"};
  static const llvm::StringSet<> others = {
      "abs",      "labs",      "llabs",   "isnan",          "isinf",       "isinf_sign", "isfinite",
      "isnormal", "signbit",   "complex", "popcount",       "popcountl",   "popcountll", "clz",
      "clzl",     "clzll",     "ctz",     "ctzl",           "ctzll",       "bswap16",    "bswap32",
      "bswap64",  "isgreater", "isless",  "isgreaterequal", "islessequal", "isunordered"};
  return others.contains(name) || inThreePrecisions.contains(name) ||
         ((name.ends_with("f") || name.ends_with("l")) &&
          inThreePrecisions.contains(name.drop_back()));
}

}  // namespace

Translator::Value Translator::call(const clang::CallExpr& expr) {
  const FunctionDecl* callee = expr.getDirectCallee();
  if (!callee)
    refuse(expr.getExprLoc(), "this calls through a pointer", "call the function by its name");
  if (program.effectsOf(&expr).ends) {
    fail(expr.getExprLoc());
    const auto type = findScalar(expr.getType());
    return {type ? zeroOf(*type) : nullptr};
  }
  if (const llvm::StringRef name = libraryNameOf(expr); !name.empty())
    return libraryCall(expr, name);
  const FunctionDecl* helper = callee->getDefinition();
  if (!helper || !helper->getBody() || helper->isWeak()) {
    refuse(expr.getExprLoc(),
           fmt::format("'{}' is not defined in this file, and may have side effects", *callee),
           "move the call out of the loops, or its definition into the file or a header");
  }
  return inlined(expr, *helper);
}

Translator::Value Translator::libraryCall(const clang::CallExpr& expr, llvm::StringRef name) {
  const Where where = expr.getExprLoc();
  if ((name == "memset" || name == "memcpy") && expr.getNumArgs() == 3) {
    fillOrCopy(expr, name == "memcpy");
    return {};
  }
  if (name == "expect" || name == "expect_with_probability" || name == "unpredictable" ||
      name == "assume_aligned") {
    for (const clang::Expr* hint : llvm::drop_begin(expr.arguments())) discard(*hint);
    return value(*expr.getArg(0));
  }
  if (name == "unreachable" || name == "assume") return {};
  if (name == "prefetch" && !expr.getArg(0)->HasSideEffects(context)) return {};
  if (llvm::APFloat constant(0.0);
      name.starts_with("inf") || name.starts_with("huge_val") || name.starts_with("nan")) {
    if (expr.EvaluateAsFloat(constant, context)) {
      const std::string text =
          fmt::format("__builtin_{}({})", name.str(), constant.isNaN() ? "\"\"" : "");
      return {ir::literal(text, scalarOf(expr.getType(), where))};
    }
  }
  if (!isPure(name)) {
    refuse(where,
           fmt::format("'{}' has side effects, or reads memory that tunectl cannot follow",
                       name.str()),
           "move the call out of the loops");
  }
  auto arguments = mapped(expr.arguments(), [&](const clang::Expr* one) { return number(*one); });
  const Scalar type = scalarOf(expr.getType(), where);
  return {foldableCall(ir::call("__builtin_" + name.str(), type, std::move(arguments)), name)};
}

Translator::Value Translator::inlined(const clang::CallExpr& expr, const FunctionDecl& helper) {
  const Where where = expr.getExprLoc();
  const std::string name = helper.getNameAsString();
  if (contains(functions_, &helper)) refuse(where, fmt::format("'{}' is recursive", name));
  if (helper.isVariadic() || helper.getNumParams() != expr.getNumArgs()) {
    refuse(where, fmt::format("'{}' takes a varying number of arguments", name));
  }
  if (std::ssize(functions_) > kMaxInliningDepth)
    refuse(where, tooDeep("calls are", kMaxInliningDepth));
  reliance.onHelper(helper);
  reliance.onType(helper.getReturnType());

  const Effects& effects = program.effectsOf(helper.getBody());
  std::vector<Value> arguments;
  for (const clang::Expr* argument : expr.arguments()) {
    const bool isSize = argument->getType()->isIntegerType() && effects.loopDepth > 0;
    const SaveAndRestore eager(eager_, eager_ || isSize);
    arguments.push_back(value(*argument));
  }
  functions_.push_back(&helper);
  for (unsigned i = 0; i < helper.getNumParams(); ++i) {
    declare(*helper.getParamDecl(i), arguments[i], effects.isPure());
  }
  const size_t emitted = sink_->size();
  Value result = runBody(helper.getBody());
  if (result.place && helper.getReturnType()->isPointerType()) {
    result.place = converted(*result.place, helper.getReturnType()->getPointeeType(), where);
  }
  functions_.pop_back();

  // The rest of the caller's expression must not come between the helper's statements and its
  // result.
  const bool isSplit = !ir::onlyFails(std::span(*sink_).subspan(emitted));
  if (result.number && readsMemory(result.number) && (isSplit || !hasAtMost(200, result.number))) {
    result.number = spilled(result.number, name, where);
  }
  if (result.place && helper.getReturnType()->isRecordType() && !result.place->isTemporary()) {
    const Place own = temporary(name, helper.getReturnType());
    copy(own, *result.place, where);
    result.place = own;
  } else if (result.place) {
    result.place = withSpilledIndices(*result.place, where);
  }
  return result;
}

}  // namespace tunectl::frontend
