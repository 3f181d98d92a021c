#include "compiler/frontend/memory/paths.h"

#include <clang/AST/DeclTemplate.h>
#include <fmt/core.h>

#include "compiler/frontend/facts/classes.h"
#include "compiler/frontend/facts/names.h"
#include "compiler/frontend/facts/scope.h"
#include "compiler/frontend/facts/types.h"
#include "compiler/frontend/values/normal_form.h"

namespace tunectl::frontend {
namespace {

/// Whether the type is the same in every instance of the template whose text writes it.
bool isPlainlyWritten(QualType type) {
  const clang::Type* written = type.getTypePtr();
  if (isa<clang::PointerType, clang::ReferenceType>(written))
    return isPlainlyWritten(written->getPointeeType());
  if (const auto* named = dyn_cast<clang::ElaboratedType>(written))
    return !named->getQualifier() || !named->getQualifier()->getAsType()
               ? isPlainlyWritten(named->getNamedType())
               : false;
  if (const auto* used = dyn_cast<clang::UsingType>(written))
    return used->getFoundDecl()->getDeclContext()->isFileContext();
  const auto* alias = dyn_cast<clang::TypedefType>(written);
  return alias ? alias->getDecl()->getDeclContext()->getRedeclContext()->isFileContext()
               : isa<clang::BuiltinType>(written);
}

/// A type of the same shape that any site can name.
std::string standInFor(QualType type, const Program& program, const std::string& declarator = "") {
  if (const auto* array = program.context.getAsConstantArrayType(type)) {
    const std::string inner = declarator.starts_with('*') ? "(" + declarator + ")" : declarator;
    return standInFor(array->getElementType(), program,
                      fmt::format("{}[{}]", inner, array->getZExtSize()));
  }
  if (type->isPointerType()) return standInFor(type->getPointeeType(), program, "*" + declarator);
  if (type->isVariablyModifiedType()) refuse({}, "a template has an array of variable length");
  std::string name = "void";
  if (const auto scalar = findScalar(type)) {
    name = ir::spelling(*scalar);
  } else if (type->isObjectType() && !type->isIncompleteType()) {
    name = fmt::format("tunectl_bytes<{}>", program.bytesOf(type));
  }
  return declarator.empty() ? name : name + " " + declarator;
}

std::string partOf(const std::string& whole, int64_t offset, QualType type,
                   const Program& program) {
  return fmt::format("TUNECTL_PART({}, {}, {})", whole, offset, standInFor(type, program));
}

std::string withField(std::string text, bool isBehindPointer, const clang::FieldDecl& field) {
  if (field.isAnonymousStructOrUnion()) return text;
  if (text == "(*this)") return "this->" + field.getNameAsString();
  const bool isArrow = isBehindPointer && text.ends_with("[0]");
  return (isArrow ? text.substr(0, text.size() - 3) + "->" : text + ".") + field.getNameAsString();
}

bool isBehindPointer(const Place& place, size_t step) {
  return step > 0 && place.steps[step - 1].kind == Place::Step::Kind::Pointee;
}

}  // namespace

Place outerPlaceOf(const Site& site, const VarDecl& variable, const std::string& text) {
  const QualType declared = variable.getMostRecentDecl()->getType();
  Place place{{.variable = &variable,
               .text = text,
               .type = declared.getNonReferenceType(),
               .isReference = declared->isReferenceType()}};
  // Each instance compiles the text, so it must not depend on what the variable is.
  place.root.isOpaque = site.function->isTemplateInstantiation() && !variable.isFileVarDecl() &&
                        !isPlainlyWritten(declared);
  if (place.root.isOpaque && !place.root.type->isRecordType())
    place.root.text = partOf(text, 0, place.root.type, site.program);
  return place;
}

int64_t offsetOfStep(const Place& place, size_t step) {
  return offsetIn(*place.typeAt(step)->getAsRecordDecl(), *place.steps[step].field).value();
}

std::string textOfPath(const Site& site, Symbols& symbols, const Place& place, size_t length,
                       size_t zeroFrom) {
  std::string text = place.root.text;
  bool isOpaque = place.root.isOpaque;
  for (size_t i = 0; i < length;) {
    const Place::Step& step = place.steps[i];
    if (!step.field) {
      text += fmt::format("[{}]", i < zeroFrom ? symbols.textOf(normalized(step.index)) : "0");
      ++i;
    } else if (!site.program.isCpp() || place.isTemporary() ||
               (!isOpaque && canSelectAt(site, *place.typeAt(i)->getAsRecordDecl(), *step.field))) {
      text = withField(text, isBehindPointer(place, i++), *step.field);
    } else {
      if (!std::exchange(isOpaque, true)) {
        symbols.require(fmt::format("sizeof {} == {}", textOfPath(site, symbols, place, i, 0),
                                    site.program.bytesOf(place.typeAt(i))),
                        fmt::format("the size of {} has changed", describePath(place, i)));
      }
      int64_t offset = 0;
      while (i < length && place.steps[i].field) offset += offsetOfStep(place, i++);
      text = partOf(text, offset, place.typeAt(i), site.program);
    }
  }
  return text;
}

std::string describePath(const Place& place, size_t length) {
  const bool hasOwnText = place.isTemporary() || place.root.isCast || place.root.text == "(*this)";
  std::string text = hasOwnText ? place.root.text : shownNameAt(place, 0);
  for (size_t i = 0; i < length; ++i) {
    const Place::Step& step = place.steps[i];
    if (!step.field) {
      text += fmt::format("[{}]", describe(step.index));
    } else if (!isHidden(*step.field)) {
      text = withField(text, isBehindPointer(place, i), *step.field);
    }
  }
  return text;
}

const clang::DeclaratorDecl* declarationAt(const Place& place, size_t length) {
  while (length > 0) {
    const clang::FieldDecl* field = place.steps[--length].field;
    if (field && !isHidden(*field)) return field;
  }
  return place.root.variable;
}

std::string shownNameAt(const Place& place, size_t length) {
  const clang::DeclaratorDecl* decl = declarationAt(place, length);
  return decl && !nameOf(*decl).empty() ? plainNameOf(*decl) : "value";
}

/// With the root's name before a field's, which tells `in->x` from `out->x`.
std::string arrayNameOf(const Place& place) {
  const bool isInThis = place.root.text == "(*this)";
  size_t length = place.steps.size();
  for (size_t i = length; i-- > (isInThis ? 1 : 0);) {
    const clang::FieldDecl* field = place.steps[i].field;
    const bool isInside = field && (isHidden(*field) || isSubscriptable(*field->getParent()));
    if (isInside) length = i;
    if (field && !isInside) break;
  }
  const std::string root = place.root.variable ? shownNameAt(place, 0) : place.root.text;
  if (declarationAt(place, length) == place.root.variable) return root;
  const std::string field = shownNameAt(place, length);
  const bool endsInField = length == place.steps.size() && place.steps.back().field;
  if (!endsInField) return field;
  if (!isa<clang::CXXRecordDecl>(place.steps.back().field->getParent())) return root + "_" + field;
  const std::string holder = shownNameAt(place, length - 1);
  return holder == "this" ? field : holder + (holder.ends_with('_') ? "" : "_") + field;
}

}  // namespace tunectl::frontend
