#include "compiler/frontend/checks/build_checks.h"

#include <fmt/core.h>

#include "compiler/frontend/facts/types.h"

namespace tunectl::frontend {
namespace {

/// A specimen is C text for an lvalue of some type, which must not be evaluated.
struct TypeChecker {
  const Site& site;
  Symbols& symbols;
  const Reach& reach;
  const clang::ASTContext& context = site.program.context;
  const std::set<const clang::Decl*> reached{reach.declarations.begin(), reach.declarations.end()};
  std::set<const clang::RecordDecl*> checked;

  void checkVariable(const VarDecl& variable) {
    if (!isNameable(variable)) return;
    // An empty macro or a skipped line may put `unsigned` or `volatile` before the declaration.
    const Span gap = site.text.gapBefore(site.program.offsetOf(variable.getBeginLoc()));
    const bool isFixed = site.isFixed(variable) && site.text.directivesIn(gap).empty();
    const std::string name = variable.getNameAsString();
    const QualType type = variable.getType();
    if (!isFixed && type->isArrayType()) {
      symbols.require("!" + isPointerInC(name), name + " is not an array");
    }
    // No store is tested against a constant.
    if (!isFixed && type.isConstant(context) && !type->isArrayType()) {
      constexpr auto kIsConst =
          "__builtin_types_compatible_p(__typeof__({0}) *, const __typeof__({0}) *)";
      symbols.require(fmt::format(kIsConst, name), name + " is not const");
    }
    checkObject(name, type, isFixed);
  }

  void checkAlias(const clang::TypedefNameDecl& alias) {
    if (!alias.getUnderlyingType()->isRecordType() || !isNameable(alias)) return;
    checkObject(fmt::format("(({} *)0)[0]", alias), alias.getUnderlyingType());
  }

  void checkTag(const clang::TagDecl& tag) {
    if (tag.getName().empty() || tag.getParentFunctionOrMethod() || !isComplete(tag)) return;
    const std::string name = fmt::format("{} {}", tag.getKindName().str(), tag);
    const QualType type = context.getTagDeclType(&tag);
    if (const auto scalar = findScalar(type)) {
      symbols.require(site.program.hasType(name, ir::spelling(*scalar)),
                      name + " has another type");
    } else {
      checkObject(fmt::format("(({} *)0)[0]", name), type);
    }
  }

  bool isNameable(const clang::NamedDecl& decl) {
    return !decl.getName().empty() && site.sees(decl) && !site.macro(decl.getName());
  }

  bool isComplete(const clang::TagDecl& tag) const {
    const clang::TagDecl* definition = tag.getDefinition();
    return definition && definition->getLocation().isValid() &&
           site.program.precedes(definition->getLocation(), site.place);
  }

  void checkObject(std::string specimen, QualType type, bool isFixed = false) {
    for (;; specimen += "[0]") {
      const clang::ArrayType* array = context.getAsArrayType(type);
      if (!array && !type->isPointerType()) break;
      type = array ? array->getElementType() : type->getPointeeType();
    }
    if (const clang::RecordDecl* record = type->getAsRecordDecl()) {
      return checkRecord(specimen, *record);
    }
    const auto scalar = findScalar(type);
    if (!scalar || isFixed) return;
    const std::string_view name = ir::spelling(*scalar);
    // Through a pointer, so that `volatile` counts. Compilers differ on it for an enumeration.
    std::string condition = fmt::format(
        "__builtin_types_compatible_p(const __typeof__({}) *, const {} *)", specimen, name);
    if (type->isEnumeralType() || type.isVolatileQualified())
      condition = site.program.hasType(specimen, name);
    if (specimen.ends_with(']') || specimen.find('.') != std::string::npos) {
      condition += fmt::format(" && __alignof__({}) >= __alignof__({})", specimen, name);
    }
    symbols.require(condition, fmt::format("{} is not of type {}", specimen, name));
  }

  void checkRecord(const std::string& specimen, const clang::RecordDecl& record) {
    if (!isComplete(record) || !checked.insert(&record).second) return;
    if (reach.copied.contains(&record)) {
      symbols.requireSize(specimen, site.program.bytesOf(context.getRecordType(&record)));
    }
    std::string previous;
    checkFields(specimen, record, previous);
  }

  /// Fields are taken to share no memory, and initialisers rely on their order.
  void checkFields(const std::string& specimen, const clang::RecordDecl& record,
                   std::string& previous) {
    for (const clang::FieldDecl* field : record.fields()) {
      if (!reached.contains(field) || field->isBitField()) continue;
      if (field->isAnonymousStructOrUnion()) {
        checked.insert(field->getType()->getAsRecordDecl());
        checkFields(specimen, *field->getType()->getAsRecordDecl(), previous);
        continue;
      }
      if (site.macro(field->getName())) continue;
      const std::string name = field->getNameAsString();
      const std::string member = fmt::format("{}.{}", specimen, name);
      checkObject(member, field->getType());
      // Packing shows in the field itself, and not in its parts.
      if (!field->getType()->isScalarType()) {
        symbols.require(fmt::format("__alignof__({0}) >= __alignof__(__typeof__({0}{1}))", member,
                                    field->getType()->isArrayType() ? "[0]" : ""),
                        member + " is packed");
      }
      if (record.isUnion()) continue;
      if (!previous.empty()) {
        symbols.require(fmt::format("__builtin_offsetof(__typeof__({0}), {1}) + sizeof {0}.{1} <= "
                                    "__builtin_offsetof(__typeof__({0}), {2})",
                                    specimen, previous, name),
                        fmt::format("the field {} does not come before {}", previous, name));
      }
      previous = name;
    }
  }
};

void pinEnumerators(BuildChecks& checks, const clang::Stmt* stmt) {
  walk(stmt, [&](const clang::Stmt& part) {
    const auto* constant = namedBy<clang::EnumConstantDecl>(&part);
    if (!constant || !checks.site.sees(*constant)) return;
    checks.symbols.requireValue(constant->getNameAsString(), constant->getInitVal().getExtValue());
  });
}

/// The constant expressions that Clang has evaluated, and that the translation never meets.
std::vector<const clang::Expr*> constantsFoldedIn(const clang::Stmt& stmt) {
  if (const auto* cast = dyn_cast<clang::ExplicitCastExpr>(&stmt)) {
    return writtenExtentsOf(cast->getTypeInfoAsWritten());
  }
  if (const auto* trait = dyn_cast<clang::UnaryExprOrTypeTraitExpr>(&stmt)) {
    return writtenExtentsOf(trait->isArgumentType() ? trait->getArgumentTypeInfo() : nullptr);
  }
  if (const auto* choice = dyn_cast<clang::ChooseExpr>(&stmt)) return {choice->getCond()};
  std::vector<const clang::Expr*> constants;
  if (const auto* list = dyn_cast<clang::InitListExpr>(&stmt); list && list->getSyntacticForm()) {
    for (const auto* designated :
         allOfKind<clang::DesignatedInitExpr>(list->getSyntacticForm()->inits())) {
      for (unsigned i = 1; i < designated->getNumSubExprs(); ++i) {
        constants.push_back(designated->getSubExpr(i));
      }
    }
  }
  for (const VarDecl* variable : declaredBy(&stmt)) {
    if (variable->getType()->isPointerType())
      llvm::append_range(constants, writtenExtentsOf(*variable));
  }
  return constants;
}

/// Flags change the sign of `char` and the type of `0.1`.
void checkDialect(BuildChecks& checks, const clang::Expr& expr) {
  const clang::ASTContext& context = checks.program.context;
  const auto* character = dyn_cast<clang::CharacterLiteral>(&expr);
  constexpr unsigned kLastAscii = 127;
  if (findScalar(expr.getType()) == ir::Scalar::Char ||
      (character && character->getValue() > kLastAscii)) {
    const bool isSigned = context.getLangOpts().CharIsSigned;
    checks.requireOfPreprocessor(fmt::format("{}defined(__CHAR_UNSIGNED__)", isSigned ? "!" : ""),
                                 isSigned ? "char is unsigned" : "char is signed");
  }
  if (isa<clang::FloatingLiteral>(expr) && expr.getType() == context.DoubleTy) {
    const bool isSingle = context.getLangOpts().SinglePrecisionConstants;
    checks.symbols.require(
        fmt::format("sizeof 0.5 == sizeof({})", isSingle ? "float" : "double"),
        fmt::format("constants have {} precision", isSingle ? "double" : "single"));
  }
}

}  // namespace

std::vector<const clang::RecordDecl*> checkTypes(BuildChecks& checks, const Reach& reach) {
  if (checks.program.isCpp()) {
    for (const Reach::Node& node : reach.nodes) {
      if (const auto* expr = dyn_cast<clang::Expr>(node.stmt)) checkDialect(checks, *expr);
    }
    return {};
  }
  TypeChecker checker{checks.site, checks.symbols, reach};
  for (const auto* variable : reach.all<VarDecl>()) checker.checkVariable(*variable);
  for (const auto* alias : reach.all<clang::TypedefNameDecl>()) checker.checkAlias(*alias);
  for (const auto* tag : reach.all<clang::TagDecl>()) checker.checkTag(*tag);
  for (const Reach::Node& node : reach.nodes) {
    for (const clang::Expr* constant : constantsFoldedIn(*node.stmt)) {
      pinEnumerators(checks, constant);
    }
    if (const auto* expr = dyn_cast<clang::Expr>(node.stmt)) checkDialect(checks, *expr);
  }
  std::vector<const clang::RecordDecl*> unnamed = reach.all<clang::RecordDecl>();
  std::erase_if(unnamed, [&](const clang::RecordDecl* record) {
    return checker.checked.contains(record) || !record->isCompleteDefinition() ||
           record->getLocation().isInvalid();
  });
  return unnamed;
}

}  // namespace tunectl::frontend
