#include "compiler/frontend/checks/build_checks.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/frontend/checks/reliance.h"
#include "compiler/frontend/facts/types.h"

namespace tunectl::frontend {
namespace {

using llvm::dyn_cast;
using llvm::isa;

/// A specimen is C text for an lvalue of some type, which must not be evaluated.
class TypeChecker {
 public:
  TypeChecker(BuildChecks& checks, const Reach& reach)
      : checks_(checks), program_(checks.program), site_(checks.site), reach_(reach) {
    for (const auto* field : reach.all<clang::FieldDecl>()) fields_.insert(field);
  }

  void checkVariable(const clang::VarDecl& variable, bool isFixed) {
    if (!isNameable(variable)) return;
    const std::string name = variable.getNameAsString();
    const clang::QualType type = variable.getType();
    if (!isFixed && type->isArrayType()) {
      checks_.require("!" + hasType(name, fmt::format("__typeof__(&{}[0])", name)),
                      name + " is not an array");
    }
    // No store is tested against a constant.
    if (!isFixed && type.isConstant(program_.context) && !type->isArrayType()) {
      checks_.require(
          fmt::format("__builtin_types_compatible_p(__typeof__({0}) *, const __typeof__({0}) *)",
                      name),
          name + " is not const");
    }
    checkObject(name, type, isFixed);
  }

  void checkAlias(const clang::TypedefNameDecl& alias) {
    if (!alias.getUnderlyingType()->isRecordType() || !isNameable(alias)) return;
    checkObject(fmt::format("(({} *)0)[0]", alias.getNameAsString()), alias.getUnderlyingType());
  }

  void checkTag(const clang::TagDecl& tag) {
    if (tag.getName().empty() || tag.getParentFunctionOrMethod() || !isComplete(tag)) return;
    const std::string name = fmt::format("{} {}", tag.getKindName().str(), tag.getNameAsString());
    const clang::QualType type = program_.context.getTagDeclType(&tag);
    if (const auto scalar = findScalar(type)) {
      checks_.require(hasType(name, ir::spelling(*scalar)), name + " has another type");
    } else {
      checkObject(fmt::format("(({} *)0)[0]", name), type);
    }
  }

  bool isChecked(const clang::RecordDecl& record) const { return checked_.contains(&record); }

 private:
  bool isNameable(const clang::NamedDecl& decl) {
    return !decl.getName().empty() && isVisible(program_, site_, decl) &&
           !program_.macroAt(decl.getName(), site_.place);
  }

  bool isComplete(const clang::TagDecl& tag) const {
    const clang::SourceManager& sources = program_.sources;
    const clang::TagDecl* definition = tag.getDefinition();
    return definition && definition->getLocation().isValid() &&
           sources.isBeforeInTranslationUnit(sources.getExpansionLoc(definition->getLocation()),
                                             site_.place);
  }

  void checkObject(std::string specimen, clang::QualType type, bool isFixed = false) {
    for (;; specimen += "[0]") {
      const clang::ArrayType* array = program_.context.getAsArrayType(type);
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
    std::string condition =
        type->isEnumeralType() || type.isVolatileQualified()
            ? hasType(specimen, name)
            : fmt::format("__builtin_types_compatible_p(const __typeof__({}) *, const {} *)",
                          specimen, name);
    if (specimen.ends_with(']') || specimen.find('.') != std::string::npos) {
      condition += fmt::format(" && __alignof__({}) >= __alignof__({})", specimen, name);
    }
    checks_.require(condition, fmt::format("{} is not of type {}", specimen, name));
  }

  void checkRecord(const std::string& specimen, const clang::RecordDecl& record) {
    if (!isComplete(record) || !checked_.insert(&record).second) return;
    if (reach_.copied.contains(&record)) {
      const clang::QualType type = program_.context.getRecordType(&record);
      checks_.require(fmt::format("sizeof {} == {}", specimen,
                                  program_.context.getTypeSizeInChars(type).getQuantity()),
                      fmt::format("the size of {} has changed", specimen));
    }
    std::string previous;
    checkFields(specimen, record, previous);
  }

  /// Fields are taken to share no memory, and initialisers rely on their order.
  void checkFields(const std::string& specimen, const clang::RecordDecl& record,
                   std::string& previous) {
    for (const clang::FieldDecl* field : record.fields()) {
      if (!fields_.contains(field) || field->isBitField()) continue;
      if (field->isAnonymousStructOrUnion()) {
        checked_.insert(field->getType()->getAsRecordDecl());
        checkFields(specimen, *field->getType()->getAsRecordDecl(), previous);
        continue;
      }
      if (program_.macroAt(field->getName(), site_.place)) continue;
      const std::string name = field->getNameAsString();
      const std::string member = fmt::format("{}.{}", specimen, name);
      checkObject(member, field->getType());
      // Packing shows in the field itself, and not in its parts.
      if (!field->getType()->isScalarType()) {
        checks_.require(fmt::format("__alignof__({0}) >= __alignof__(__typeof__({0}{1}))", member,
                                    field->getType()->isArrayType() ? "[0]" : ""),
                        member + " is packed");
      }
      if (record.isUnion()) continue;
      if (!previous.empty()) {
        checks_.require(fmt::format("__builtin_offsetof(__typeof__({0}), {1}) + sizeof {0}.{1} <= "
                                    "__builtin_offsetof(__typeof__({0}), {2})",
                                    specimen, previous, name),
                        fmt::format("the field {} does not come before {}", previous, name));
      }
      previous = name;
    }
  }

  BuildChecks& checks_;
  Program& program_;
  const Site& site_;
  const Reach& reach_;
  std::set<const clang::FieldDecl*> fields_;
  std::set<const clang::RecordDecl*> checked_;
};

/// An empty macro or a skipped line there may put `unsigned` or `volatile` before the declaration.
bool followsDirective(Program& program, const clang::Decl& decl) {
  const SourceText& text = program.textAt(decl.getBeginLoc());
  const unsigned begin = program.offsetOf(decl.getBeginLoc());
  const RawToken* previous = text.tokenBefore(begin);
  return !text.directivesIn({previous ? previous->end() : 0, begin}).empty();
}

void pinEnumerators(BuildChecks& checks, const clang::Stmt* stmt) {
  if (!stmt) return;
  const auto* reference = dyn_cast<clang::DeclRefExpr>(stmt);
  const auto* constant =
      reference ? dyn_cast<clang::EnumConstantDecl>(reference->getDecl()) : nullptr;
  if (constant && isVisible(checks.program, checks.site, *constant)) {
    const std::string name = constant->getNameAsString();
    const int64_t value = constant->getInitVal().getExtValue();
    checks.require(fmt::format("({}) == {}", name, value),
                   fmt::format("{} is not {}", name, value));
  }
  for (const clang::Stmt* child : stmt->children()) pinEnumerators(checks, child);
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
    for (const clang::Expr* part : list->getSyntacticForm()->inits()) {
      const auto* designated = dyn_cast<clang::DesignatedInitExpr>(part);
      for (unsigned i = 1; designated && i < designated->getNumSubExprs(); ++i) {
        constants.push_back(designated->getSubExpr(i));
      }
    }
  } else if (const auto* declarations = dyn_cast<clang::DeclStmt>(&stmt)) {
    for (const clang::Decl* decl : declarations->decls()) {
      const auto* variable = dyn_cast<clang::VarDecl>(decl);
      if (!variable || !variable->getType()->isPointerType()) continue;
      std::ranges::copy(writtenExtentsOf(*variable), std::back_inserter(constants));
    }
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
    checks.require(fmt::format("sizeof 0.5 == sizeof({})", isSingle ? "float" : "double"),
                   fmt::format("constants have {} precision", isSingle ? "double" : "single"));
  }
}

}  // namespace

std::vector<const clang::RecordDecl*> checkTypes(BuildChecks& checks, const Reach& reach,
                                                 Reliance& reliance) {
  TypeChecker checker(checks, reach);
  for (const auto* variable : reach.all<clang::VarDecl>()) {
    checker.checkVariable(
        *variable, reliance.isFixed(*variable) && !followsDirective(checks.program, *variable));
  }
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
    return checker.isChecked(*record) || !record->isCompleteDefinition() ||
           record->getLocation().isInvalid();
  });
  return unnamed;
}

}  // namespace tunectl::frontend
