// Translator: calls of the C library, and of the file's own functions.

#include <fmt/core.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/SaveAndRestore.h>

#include <clang/AST/ExprCXX.h>
#include "compiler/frontend/facts/classes.h"
#include "compiler/frontend/facts/names.h"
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

const FunctionDecl& Translator::definitionOf(const FunctionDecl& callee, Where where) {
  const FunctionDecl* helper = callee.getDefinition();
  if (!helper || !helper->getBody() || helper->isWeak()) {
    refuse(where,
           fmt::format("'{}' is not defined in this file, and may have side effects",
                       writtenNameOf(callee)),
           "move the call out of the loops, or its definition into the file or a header");
  }
  return *helper;
}

Translator::Value Translator::call(const clang::CallExpr& expr, Frame frame) {
  const Where where = expr.getExprLoc();
  const FunctionDecl* callee = expr.getDirectCallee();
  if (!callee) refuse(where, "this calls through a pointer", "call the function by its name");
  const auto* method = dyn_cast<clang::CXXMethodDecl>(callee);
  const auto* selection = dyn_cast<clang::MemberExpr>(expr.getCallee()->IgnoreParens());
  if (method && method->isVirtual() && !(selection && selection->hasQualifier())) {
    refuse(
        where,
        fmt::format("'{}' is virtual, so what this call does is unknown", writtenNameOf(*callee)),
        "move the call out of the loops, or the loops into the derived class");
  }
  if (program.effectsOf(&expr).ends) {
    fail(where);
    const auto type = findScalar(expr.getType());
    return {type ? zeroOf(*type) : nullptr};
  }
  const auto asWanted = [&](const Value& result) {
    return frame.isRead && expr.isGLValue() ? load(*result.place, where) : result;
  };
  if (const llvm::StringRef name = libraryNameOf(expr); !name.empty())
    return asWanted(libraryCall(expr, name));
  if (const auto result = standardCall(expr, *callee)) return asWanted(*result);
  const clang::Expr* object = objectOf(expr);
  llvm::ArrayRef<const clang::Expr*> given(expr.getArgs(), expr.getNumArgs());
  if (object && isa<clang::CXXOperatorCallExpr>(expr)) given = given.drop_front();
  if (method && method->isTrivial() && given.size() == 1) {
    Place to;
    Place from;
    inAnyOrder(
        expr, [&] { from = *copiedObject(*given[0]).place; },
        [&] { to = object->isGLValue() ? lvalue(*object) : pointer(*object); });
    return store(withSpilledIndices(to, where), load(from, where), where);
  }
  return inlined(expr, definitionOf(*callee, where), object, given, std::move(frame));
}

Translator::Value Translator::libraryCall(const clang::CallExpr& expr, llvm::StringRef name) {
  const Where where = expr.getExprLoc();
  if ((name == "memset" || name == "memcpy" || name == "memmove") && expr.getNumArgs() == 3) {
    fillOrCopy(expr, name != "memset");
    return {};
  }
  if (llvm::is_contained(
          {"move", "forward", "move_if_noexcept", "as_const", "addressof", "__addressof"}, name))
    return {nullptr, lvalue(*expr.getArg(0))};
  // The library asks only to choose between ways that do the same.
  if (name == "is_constant_evaluated" || (name == "constant_p" && isOfLibrary(*functions_.back())))
    return {zeroOf(Scalar::Int)};
  if (name == "expect" || name == "expect_with_probability" || name == "unpredictable" ||
      name == "assume_aligned" || name == "launder") {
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
  std::vector<Expr> arguments;
  inAnyOrder(expr, expr.getNumArgs(),
             [&](size_t i) { arguments.push_back(number(*expr.getArg(i))); });
  const Scalar type = scalarOf(expr.getType(), where);
  return {foldableCall(ir::call("__builtin_" + name.str(), type, std::move(arguments)), name)};
}

/// `staysValid` says that nothing changes while the parameter lives, and that no reference to it
/// outlives it.
Translator::Value Translator::argumentFor(const clang::ParmVarDecl& parameter,
                                          const clang::Expr& given, bool staysValid) {
  const QualType type = parameter.getType();
  requireIdleDestructor(type, given.getExprLoc());
  if (type->isNullPtrType()) return {nullptr, Place()};
  if (!type->isReferenceType()) return value(given);
  const clang::Expr& bare = unwrapped(*given.IgnoreParenNoopCasts(context));
  if (const auto* made = dyn_cast<clang::MaterializeTemporaryExpr>(&unwrapped(given)))
    return {nullptr, materialized(*made->getSubExpr(), type->getPointeeType(), staysValid)};
  // Which of several numbers it refers to may depend on data.
  const bool isChoice = isa<clang::ConditionalOperator>(bare) ||
                        (calleeOf(&bare) && choosesReference(*calleeOf(&bare)));
  if (!isChoice || !staysValid || !findScalar(given.getType())) return {nullptr, lvalue(given)};
  return {nullptr, materialized(given, given.getType().withConst(), true)};
}

Translator::Value Translator::inlined(const clang::Expr& expr, const FunctionDecl& helper,
                                      const clang::Expr* object,
                                      llvm::ArrayRef<const clang::Expr*> given, Frame frame) {
  const Where where = expr.getExprLoc();
  if (contains(functions_, &helper)) refuse(where, fmt::format("'{}' is recursive", helper));
  if (helper.isVariadic() || helper.getNumParams() != given.size()) {
    refuse(where, fmt::format("'{}' takes a varying number of arguments", helper));
  }
  const auto isUsers = [](const FunctionDecl* one) { return !isOfLibrary(*one); };
  if (llvm::count_if(functions_, isUsers) > kMaxInliningDepth ||
      std::ssize(functions_) > 4L * kMaxInliningDepth)
    refuse(where, tooDeep("calls are", kMaxInliningDepth));
  reliance.onHelper(helper);
  reliance.onType(helper.getReturnType());
  const bool isConstructor = isa<clang::CXXConstructorDecl>(helper);
  const Effects& effects = program.effectsOf(helper.getBody());
  const bool storesNothing = llvm::all_of(
      partsOf(helper), [&](const clang::Stmt* part) { return program.effectsOf(part).isPure(); });
  // Any other result may lead back to an argument.
  const bool givesCopy =
      !program.isCpp() || (findScalar(helper.getReturnType().getNonReferenceType()) &&
                           (frame.isRead || expr.isPRValue()));
  const auto staysValid = [&](const clang::ParmVarDecl& one) {
    return storesNothing && (givesCopy || one.getType()->isScalarType());
  };

  std::vector<Value> arguments;
  inAnyOrder(expr, given.size() + 1, [&](size_t i) {
    if (i == 0) {
      if (object)
        frame.object =
            withSpilledIndices(object->isGLValue() ? lvalue(*object) : pointer(*object), where);
      return;
    }
    const bool isSize = given[i - 1]->getType()->isIntegerType() &&
                        (effects.loopDepth > 0 || (program.isCpp() && !givesCopy));
    const SaveAndRestore eager(eager_, eager_ || isSize);
    arguments.push_back(argumentFor(*helper.getParamDecl(i - 1), *given[i - 1],
                                    staysValid(*helper.getParamDecl(i - 1))));
  });
  frame.function = &helper;
  const SaveAndRestore entered(frame_, std::move(frame));
  const SaveAndRestore inside(calls_, calls_ + 1);
  const SaveAndRestore constructing(constructor_,
                                    isConstructor && !constructor_ ? &helper : constructor_);
  const SaveAndRestore byUser(usersCall_, inUsersCode(where));
  const SaveAndRestore callers(functions_);
  functions_.push_back(&helper);
  try {
    for (const auto [parameter, argument, source] :
         llvm::zip(helper.parameters(), arguments, given)) {
      if (parameter->getType()->isNullPtrType()) continue;
      if (parameter->getType()->getAsCXXRecordDecl() && !originalOf(*source)) {
        bindings_[parameter] = {*argument.place};  // It was made for this.
      } else {
        declare(*parameter, argument, staysValid(*parameter));
      }
    }
    return runHelper(helper, where);
  } catch (Refusal& refusal) {
    const bool isInLibrary =
        refusal.place.isValid() && program.sources.isInSystemHeader(refusal.place);
    if (!program.isCpp() || !isInLibrary || program.sources.isInSystemHeader(where)) throw;
    const std::string name =
        helper.isCXXClassMember()
            ? fmt::format("{}::{}", *llvm::cast<clang::NamedDecl>(helper.getDeclContext()), helper)
            : helper.getNameAsString();
    refuse(where, fmt::format("the library's '{}' cannot be followed: {}", name, refusal.cause),
           "move the call out of the loops");
  }
}

/// For a place in the library's code, the call that led there.
SourceLocation Translator::inUsersCode(Where where) const {
  const bool isInLibrary = usersCall_.isValid() && where.isValid() &&
                           program.sources.isInSystemHeader(program.sources.getExpansionLoc(where));
  return isInLibrary ? usersCall_ : where;
}

/// Its parameters have their values.
Translator::Value Translator::runHelper(const FunctionDecl& helper, Where where) {
  const std::string name = nameOf(helper).empty() ? "value" : plainNameOf(helper);
  const QualType type = helper.getReturnType();
  const size_t emitted = sink_->size();
  if (const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(&helper))
    runInitializers(*constructor);
  Value result = runBody(helper.getBody());
  if (result.place && type->isPointerType())
    result.place = converted(*result.place, type->getPointeeType(), where);
  // The rest of the caller's expression must not come between the helper's statements and its
  // result.
  const bool isSplit = !ir::onlyFails(std::span(*sink_).subspan(emitted));
  if (result.number && readsMemory(result.number) && (isSplit || !hasAtMost(200, result.number))) {
    result.number = spilled(result.number, name, where);
  }
  if (result.place && type->isRecordType() && !result.place->isTemporary()) {
    const Place own = temporary(name, type);
    copy(own, *result.place, where);
    result.place = own;
  } else if (result.place) {
    result.place = withSpilledIndices(*result.place, where);
  }
  result.isObject = result.place && (type->isRecordType() || result.isObject);
  return result;
}

/// For the operand of a `return`.
Translator::Value Translator::returned(const clang::Expr& expr) {
  if (frame_.result) {
    initialize(*frame_.result, expr);
    return {};
  }
  if (!functions_.back()->getReturnType()->isReferenceType() || frame_.isRead) return value(expr);
  return {nullptr, lvalue(expr)};
}

}  // namespace tunectl::frontend
