// Translator: values that the user's compiler knows. It computes exp(0.3) itself and pow(x, 2.0) as
// a product, with other bits than libm's, so what is constant there must be constant in tuned code.

#include "compiler/frontend/translate/translator.h"

namespace tunectl::frontend {

namespace {

/// A symbol has one name, whether it stands as an Index or in its own type.
std::string keyOf(const Expr& leaf) {
  return leaf->op == Op::Variable ? leaf->name : ir::toString(leaf);
}

Expr literalOf(const clang::APValue& value, Scalar type) {
  if (value.isFloat() && value.getFloat().isFinite() && !ir::isInteger(type))
    return floatingLiteral(value.getFloat(), type);
  const bool isSmall = value.isInt() && value.getInt().getSignificantBits() <= 32;
  return isSmall && ir::isInteger(type) ? integer(value.getInt().getExtValue(), type) : nullptr;
}

/// Null where the steps do not lead to one part.
const clang::APValue* partAt(const clang::APValue* whole, std::span<const Place::Step> steps) {
  if (!whole || steps.empty()) return whole;
  const Place::Step& step = steps.front();
  if (step.field && whole->isStruct() && whole->getStructNumBases() == 0)
    return partAt(&whole->getStructField(step.field->getFieldIndex()), steps.subspan(1));
  if (!step.index || !whole->isArray() || step.index->op != Op::Integer || step.index->value < 0 ||
      step.index->value >= whole->getArrayInitializedElts()) {
    return nullptr;
  }
  return partAt(&whole->getArrayInitializedElt(step.index->value), steps.subspan(1));
}

/// Whether the function's result is exact or correctly rounded, so that folding cannot change it.
bool isExact(llvm::StringRef name) {
  static const std::vector<llvm::StringRef> inexact = {
      "acos", "asin", "atan", "cbrt", "cos",  "erf",  "exp",  "hypot", "log",   "pow",  "sin",
      "tan",  "tgam", "cabs", "carg", "ccos", "cexp", "clog", "cpow",  "csqrt", "csin", "ctan"};
  return std::ranges::none_of(inexact,
                              [&](llvm::StringRef stem) { return name.starts_with(stem); });
}

bool isDefinedOnce(const VarDecl& variable, Program& program) {
  if (!variable.isLocalVarDecl() || !variable.hasLocalStorage()) return false;
  const Usage::OfVariable& uses = program.usesOf(variable);
  return uses.addresses.empty() && uses.changes.size() == (variable.hasInit() ? 0 : 1);
}

}  // namespace

Expr Translator::noteConstant(const Expr& symbol, const clang::Expr& written) {
  clang::Expr::EvalResult result;
  const bool isNew = symbol->op == Op::Variable && !constants_.contains(symbol->name);
  if (!isNew || !written.EvaluateAsRValue(result, context)) return symbol;
  if (Expr value = literalOf(result.Val, symbol->type))
    constants_[symbol->name] = {value, symbols.textOf(symbol), Constant::Known::Always};
  return symbol;
}

void Translator::noteConstant(const Expr& loaded, const Place& place) {
  const VarDecl* variable = place.root.variable;
  const auto isFixed = [](const Place::Step& step) {
    return step.kind != Place::Step::Kind::Pointee && (step.field || step.index->op == Op::Integer);
  };
  if (!variable || isa<clang::ParmVarDecl>(variable) || place.isTemporary() ||
      !std::ranges::all_of(place.steps, isFixed) || constants_.contains(keyOf(loaded))) {
    return;
  }
  using Known = Constant::Known;
  Known known = Known::WhenOptimizing;
  const VarDecl* definition = nullptr;
  const clang::Expr* initializer = variable->getAnyInitializer(definition);
  if (isDefinedOnce(*variable, program)) {
    initializer = program.usesOf(*variable).firstValue;
    if (!variable->getType().isConstQualified()) known = Known::OutsideThreads;
  } else if (!variable->getType().isConstant(context)) {
    if (variable->hasLocalStorage() || variable->isExternallyVisible()) return;
    known = Known::Perhaps;
  }
  if (!initializer || (!definition && !place.steps.empty())) return;
  clang::Expr::EvalResult assigned;
  if (!definition && !initializer->EvaluateAsRValue(assigned, context)) return;
  const clang::APValue* part =
      partAt(definition ? definition->evaluateValue() : &assigned.Val, place.steps);
  if (Expr value = part ? literalOf(*part, loaded->type) : nullptr)
    constants_[keyOf(loaded)] = {value, storage.textOf(place), known, variable};
}

void Translator::noteDefinition(const Place& place, const Expr& target, const Expr& value) {
  if (place.isVariable() && isDefinedOnce(*place.root.variable, program) &&
      !ir::anyOf(value, [&](const Expr& node) { return node->name == target->name; })) {
    std::vector<const Constant*> sources;
    if (asConstant(value, sources)) definitions_[keyOf(target)] = value;
  }
}

/// The expression over literals, with the constants that gave them; null if it needs more.
Expr Translator::asConstant(const Expr& expr, std::vector<const Constant*>& sources) {
  if (expr->op != Op::Variable && expr->op != Op::Element) {
    return mapIfKnown(expr, [&](const Expr& operand) { return asConstant(operand, sources); });
  }
  countWork({});
  const std::string key = keyOf(expr);
  if (definitions_.contains(key)) return asConstant(definitions_.at(key), sources);
  const auto found = constants_.find(key);
  if (found == constants_.end()) return nullptr;
  const auto isParallel = [&](const Nest::Loop& loop) {
    return loop.source && program.prefixOf(*loop.source).role == PragmaRole::ParallelFor;
  };
  const Constant& constant = found->second;
  if (constant.known == Constant::Known::OutsideThreads &&
      program.preprocessor.isMacroDefined("_OPENMP") &&
      std::ranges::any_of(nest.loops, isParallel)) {
    return nullptr;
  }
  if (constant.known == Constant::Known::Perhaps) {
    if (!onlyRead_.contains(constant.variable))
      onlyRead_[constant.variable] = isOnlyRead(*constant.variable);
    if (!onlyRead_.at(constant.variable) || expr->op == Op::Element) return nullptr;
    // Its address would keep a compiler from taking it for a constant.
    storage.leaveUnwatched(constant.text);
  }
  sources.push_back(&constant);
  return expr->type == Scalar::Index ? integer(constant.value->value) : constant.value;
}

Expr Translator::foldableCall(const Expr& call, llvm::StringRef name) {
  std::vector<const Constant*> sources;
  bool isWhole = true;
  const Expr folded = ir::mapOperands(call, [&](const Expr& argument) {
    std::vector<const Constant*> own;
    const Expr constant = isExact(name) ? nullptr : asConstant(argument, own);
    isWhole = isWhole && constant;
    if (constant) extend(sources, own);
    return constant ? constant : argument;
  });
  if (!isWhole && !name.starts_with("pow") && !name.starts_with("cpow")) return call;

  Expr isFolded = integer(1, Scalar::Int);
  for (const Constant* source : sources) {
    const std::string value = symbols.textOf(source->value);
    // Unlike ==, this draws no warning on floating-point values.
    const std::string isSame = fmt::format("{0} <= {1} && {0} >= {1}", source->text, value);
    const std::string isKnown = fmt::format("__builtin_constant_p({})", source->text);
    const std::string changed = fmt::format("{} is not {}", source->text, value);
    if (source->known == Constant::Known::Perhaps) {
      symbols.require(fmt::format("!{} || ({})", isKnown, isSame), changed);
      const Expr flag = symbols.add(isKnown, "is_folded", Scalar::Int, nullptr);
      isFolded = isFolded->op == Op::Integer ? flag : logicalAnd(isFolded, flag);
      continue;
    }
    symbols.require(isSame, changed);
    if (source->known != Constant::Known::Always)
      symbols.require(isKnown, source->text + " is no constant to this build");
  }
  return ir::select(isNonzero(isFolded), folded, call);
}

/// A compiler rounds a product of constants before it adds to it, where it would fuse any other.
Expr Translator::foldableProduct(const Expr& product) {
  std::vector<const Constant*> sources;
  const auto isUnsure = [](const Constant* one) { return one->known == Constant::Known::Perhaps; };
  if (ir::isInteger(product->type) || !asConstant(product, sources) || sources.empty() ||
      !isInvariant(product) || std::ranges::any_of(sources, isUnsure)) {
    return product;
  }
  const Expr symbol = symbols.add(symbols.textOf(product), "product", product->type, nullptr);
  definitions_[symbol->name] = product;
  return symbol;
}

}  // namespace tunectl::frontend
