#include "compiler/frontend/memory/storage.h"

#include <clang/AST/Attr.h>
#include <fmt/core.h>

#include <algorithm>

#include "compiler/frontend/checks/obstacles.h"
#include "compiler/frontend/facts/classes.h"
#include "compiler/frontend/facts/estimates.h"
#include "compiler/frontend/facts/names.h"
#include "compiler/frontend/facts/types.h"
#include "compiler/frontend/values/normal_form.h"

namespace tunectl::frontend {
namespace {

using Kind = Place::Step::Kind;

/// Where the last row starts, in a path that goes through tables of pointers; otherwise `cut`.
size_t rowStartOf(const Place& place, size_t cut) {
  size_t start = cut;
  for (size_t i = cut; i < place.steps.size(); ++i) {
    if (place.steps[i].kind == Kind::Pointee) start = i;
  }
  return start;
}

/// Whether something other than its name may reach the variable.
bool escapes(const VarDecl& variable, const Site& site) {
  const QualType type = variable.getType();
  // A constructor has the address.
  const bool isObject = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl() &&
                        !type.isTrivialType(site.program.context);
  return !variable.hasLocalStorage() || type->isReferenceType() || isObject ||
         (ownerOf(variable) == site.function &&
          !site.span.containsAll(site.usage().of(variable).addresses));
}

bool hasFields(const Place& place, size_t begin, size_t end) {
  return std::ranges::any_of(std::span(place.steps).subspan(begin, end - begin),
                             [](const Place::Step& step) { return step.field != nullptr; });
}

bool isInBounds(const Place& place, size_t step, const clang::ASTContext& context) {
  const auto* array = context.getAsConstantArrayType(place.typeAt(step));
  const Expr& index = place.steps[step].index;
  return array && index->op == Op::Integer && index->value >= 0 &&
         index->value < array->getSize().getSExtValue();
}

}  // namespace

void Storage::noteAccess(const Place& place) {
  if (place.isNull() || place.isTemporary()) return;
  for (size_t i = 0; i < place.steps.size(); ++i) {
    const Place::Step& step = place.steps[i];
    const bool isPointee = step.kind == Kind::Pointee;
    if (step.index && (step.index->op != Op::Integer || (isPointee && step.index->value != 0)))
      return;
    if (isPointee) presence_.noteAccess(textOf(place, i, i));
  }
}

bool Storage::makeReadable(const Place& place, size_t length) {
  if (place.isTemporary()) return false;
  bool needsReach = false;
  for (size_t i = 0; i < length; ++i) {
    const Place::Step& step = place.steps[i];
    if (!step.index) continue;
    if (!isInvariant(step.index)) return false;
    needsReach |=
        step.kind == Kind::Pointee ? step.isSubscripted : !isInBounds(place, i, program_.context);
  }
  const std::string text = textOf(place, length, length);
  if (readable_.contains(text)) return true;
  if (needsReach && !presence_.requireFirstIteration()) return false;
  const bool isNonNull = site_.function->hasAttr<clang::NonNullAttr>();
  for (size_t i = 0; i < length; ++i) {
    if (place.steps[i].kind != Kind::Pointee) continue;
    const std::string pointer = textOf(place, i, i);
    if (!needsReach && i == 0 && !place.root.isCast && site_.followsReadOf(*place.root.variable))
      presence_.noteReadBefore(pointer);
    if (!needsReach && !presence_.isPresent(pointer)) return false;
    if (i > 0 || !isNonNull)
      symbols_.require(pointer + " != 0", describePath(place, i) + " is null");
  }
  readable_.insert(text);
  return true;
}

Storage::Path Storage::pathOf(const Place& place) {
  const auto keyOf = [&](size_t cut, size_t length) {
    std::string key = textOf(place, cut, cut);
    if (place.isTemporary()) key += fmt::format(" {}", place.root.instance);
    for (size_t i = cut; i < length; ++i) {
      const clang::FieldDecl* field = place.steps[i].field;
      // Bases number their fields anew.
      const auto number = [&] {
        return program_.isCpp() ? offsetOfStep(place, i) : field->getFieldIndex();
      };
      key += field ? fmt::format(".{}", number()) : "[]";
    }
    return key;
  };
  size_t cut = 0;
  for (size_t i = 0; i < place.steps.size(); ++i) {
    if (place.steps[i].kind != Kind::Pointee) continue;
    const std::string table = keyOf(cut, i);
    if (i > 0 && (lessons_.tables.contains(table) || !makeReadable(place, i))) {
      lessons_.learn(lessons_.tables, table);
      break;
    }
    watch(place, i, table);
    cut = i;
  }
  return {cut, keyOf(cut, cut), keyOf(cut, place.steps.size())};
}

void Storage::watch(const Place& place, size_t length, const std::string& key) {
  const auto steps = std::span(place.steps).first(length);
  const VarDecl* variable = place.root.variable;
  if (!contains(steps, Kind::Pointee, &Place::Step::kind) &&
      (!escapes(*variable, site_) || variable->getType().isConstant(program_.context))) {
    return;
  }
  const QualType type = place.typeAt(length);
  const std::string text = length == 0 && place.root.isCast ? textOfVariable(site_, *variable)
                                                            : textOf(place, length, length);
  paths_.try_emplace("&" + text, place.prefix(length), std::nullopt);
  const std::string size = type->isPointerType() ? "sizeof(void *)" : "sizeof " + text;
  watched_.try_emplace(key + '\n' + text, ir::Watched{"&" + text, size});
}

std::vector<ir::Watched> Storage::watched() const {
  std::vector<ir::Watched> result;
  for (const auto& [key, watched] : watched_) {
    if (unwatched_.contains(watched.address)) continue;
    // What the region writes is an array, and is tested as one.
    if (!lessons_.written.contains(key.substr(0, key.find('\n')))) result.push_back(watched);
  }
  return result;
}

void Storage::checkTypes(const Place& place, size_t firstStep, bool always) {
  const size_t length = place.steps.size();
  const auto isFixed = [&](size_t steps) {
    const clang::DeclaratorDecl* decl = declarationAt(place, steps);
    return decl == place.root.variable && site_.isFixed(*decl);
  };
  for (size_t i = firstStep + 1; i < length && !program_.isCpp(); ++i) {
    if (!place.steps[i].index || isFixed(i)) continue;
    const bool isPointer = place.steps[i].kind == Kind::Pointee;
    const std::string row = textOf(place, i, 0);
    symbols_.require((isPointer ? "" : "!") + isPointerInC(row),
                     fmt::format("{} is not {}", row, isPointer ? "a pointer" : "an array"));
  }
  if (!always && isFixed(length)) return;
  const std::string_view type = ir::spelling(*findScalar(place.type()));
  const std::string specimen = specimenOf(place);
  if (specimen.starts_with("TUNECTL_PART")) return;  // It is seen as that type.
  symbols_.require(program_.hasType(specimen, type),
                   fmt::format("{} is not of type {}", specimen, type));
}

Expr Storage::extentOf(const Place& array, SourceLocation where) {
  if (!array.view.empty()) return array.view[0];
  if (array.type()->isIncompleteArrayType()) refuse(where, "the length of this array is unknown");
  std::vector<host::Check> checks;
  Expr extent = extentAt(array, array.steps.size(), checks);
  for (const host::Check& check : checks) symbols_.require(check.condition, check.reason);
  return extent;
}

/// Of the array after `length` steps. A symbol, unless it is a plain number or a short row.
Expr Storage::extentAt(const Place& place, size_t length, std::vector<host::Check>& checks) {
  const QualType type = place.typeAt(length);
  const auto* fixed = program_.context.getAsConstantArrayType(type);
  const Expr present = fixed ? integer(fixed->getSize().getSExtValue()) : nullptr;
  if (place.isTemporary()) {
    return length < place.root.extents.size() ? place.root.extents[length] : present;
  }
  if (present && program_.isCpp()) return present;  // Its declaration is relied on.
  const std::string row = textOf(place, length, 0);
  const std::vector<const clang::Expr*> written = writtenExtentsOf(*declarationAt(place, length));
  size_t inner = 0;
  for (auto rest = type; rest->isArrayType(); rest = innerTypeOf(rest)) ++inner;
  const clang::Expr* size = inner <= written.size() ? written[written.size() - inner] : nullptr;
  const bool isPlain = size && isa<clang::IntegerLiteral>(size->IgnoreParenImpCasts()) &&
                       size->getExprLoc().isFileID();
  const bool isShortRow = present && length > 0 && present->value <= Symbols::kLargestSmall;
  if (present && (isPlain || isShortRow)) {
    checks.push_back({fmt::format("sizeof {0} == {1} * sizeof {0}[0]", row, present->value),
                      fmt::format("{} does not have {} elements", row, present->value)});
    return present;
  }
  std::string argument = fmt::format("(long)sizeof {0} / (long)sizeof {0}[0]", row);
  if (innerTypeOf(type)->isVariableArrayType()) {
    argument = fmt::format("sizeof {}[0] != 0 ? {} : 0", row, argument);
  }
  const auto* variable = program_.context.getAsVariableArrayType(type);
  const Expr estimate = variable && variable->getSizeExpr()
                            ? estimateOf(program_, *variable->getSizeExpr())
                            : present;
  const std::string shown = fmt::format("{}_extent{}", shownNameAt(place, length), length);
  return symbols_.addIndex(argument, shown, estimate);
}

void Storage::layOutTemporary(const Place& place, Family& family) {
  Expr stride = integer(1);
  for (size_t i = place.steps.size(); i-- > 0;) {
    if (place.steps[i].field) continue;
    Family::Dimension dimension{stride};
    dimension.extent = extentAt(place, i, dimension.checks);
    stride = times(stride, dimension.extent);
    family.dimensions.insert(family.dimensions.begin(), std::move(dimension));
  }
}

void Storage::layOut(const Place& place, const Path& path, Family& family) {
  constexpr int64_t kLargestFixedStruct = 512;
  const std::string leaf = specimenOf(place);
  Family::Dimension next{integer(1)};
  const size_t row = rowStartOf(place, path.cut);
  for (size_t i = place.steps.size(); i-- > row;) {
    const Place::Step& step = place.steps[i];
    if (step.field) {
      if (i == row || place.steps[i - 1].field) continue;
      const std::string whole = textOf(place, i, 0);
      const int64_t bytes = program_.bytesOf(place.typeAt(i));
      const int64_t count = bytes / ir::sizeOf(family.array.element);
      next = {integer(count),
              nullptr,
              {{fmt::format("sizeof {} == {} * sizeof {}", whole, count, leaf),
                fmt::format("the size of {} has changed", whole)}}};
      if (bytes <= kLargestFixedStruct) continue;
      next.checks[0].condition = fmt::format("sizeof {} % sizeof {} == 0", whole, leaf);
      next.stride = symbols_.addIndex(fmt::format("(long)sizeof {} / (long)sizeof {}", whole, leaf),
                                      shownNameAt(place, i) + "_stride", next.stride);
      continue;
    }
    Family::Dimension dimension = next;
    if (step.kind != Kind::Pointee && i > path.cut && !place.typeAt(i)->isIncompleteArrayType()) {
      dimension.extent = extentAt(place, i, next.checks);
      next.stride = times(dimension.extent, next.stride);
    }
    family.dimensions.insert(family.dimensions.begin(), std::move(dimension));
  }
  // A table has no base address to hold the offset of a field, so that is a row's first subscript.
  if (row > path.cut && hasFields(place, row, place.steps.size()))
    family.dimensions.insert(family.dimensions.begin(), Family::Dimension{integer(1)});
  for (size_t i = path.cut + 1; i <= row; ++i) {
    if (place.steps[i].kind == Kind::Pointee) family.dimensions.emplace(family.dimensions.begin());
  }
}

/// How far some steps lead by their fields or their indices, in units of so many bytes.
Expr Storage::offsetAlong(const Place& place, size_t begin, size_t end, int64_t unit,
                          bool withFields, bool withIndices) {
  const auto inUnits = [&](int64_t bytes, const std::string& text, const std::string& what) {
    if (bytes % unit != 0) refuse({}, fmt::format("{} is no whole number of elements", what));
    if (!program_.isCpp())
      symbols_.require(fmt::format("{} == {}", text, bytes), what + " has changed");
    return integer(bytes / unit);
  };
  Expr offset = integer(0);
  for (size_t i = begin; i < end; ++i) {
    const Place::Step& step = place.steps[i];
    const std::string part = textOf(place, i + 1, 0);
    if (step.field && withFields) {
      if (nameOf(*step.field).empty())
        refuse({}, "anonymous structs behind a table of pointers are not supported");
      const std::string text =
          fmt::format("__builtin_offsetof(__typeof__({}), {})", textOf(place, i, 0), *step.field);
      offset = plus(offset, inUnits(offsetOfStep(place, i), text, "the offset of " + part));
    } else if (step.index && withIndices && !ir::isConstant(step.index, 0)) {
      if (step.type->isVariablyModifiedType() && !step.type->isPointerType())
        refuse({}, "a table of pointers has rows of variable length");
      const int64_t bytes = program_.bytesOf(step.type);
      const Expr stride = step.type->isPointerType()
                              ? integer(1)
                              : inUnits(bytes, "sizeof " + part, "the size of " + part);
      offset = plus(offset, times(step.index, stride));
    }
  }
  return offset;
}

/// The way from one pointer of a table to the next is a single subscript, whatever lies between.
std::vector<Expr> Storage::subscriptsOf(const Place& place, const Path& path) {
  constexpr int64_t kPointerBytes = 8;
  const size_t length = place.steps.size();
  std::vector<Expr> subscripts;
  size_t begin = path.cut;
  for (size_t i = path.cut + 1; i < length; ++i) {
    if (place.steps[i].kind != Kind::Pointee) continue;
    subscripts.push_back(offsetAlong(place, begin, i, kPointerBytes, begin > path.cut, true));
    begin = i;
  }
  if (begin > path.cut && hasFields(place, begin, length)) {
    const int64_t unit = ir::sizeOf(*findScalar(place.type()));
    subscripts.push_back(offsetAlong(place, begin, length, unit, true, false));
  }
  for (const Place::Step& step : std::span(place.steps).subspan(begin)) {
    if (step.index) subscripts.push_back(step.index);
  }
  return subscripts;
}

Family Storage::describeFamily(const Place& place, const Path& path, SourceLocation where) {
  Family family{.firstUse = where};
  family.array.element = scalarOf(place.type(), where);
  const auto rest = std::span(place.steps).subspan(path.cut);
  const auto pointers = std::ranges::count(rest, Kind::Pointee, &Place::Step::kind);
  if (place.isTemporary()) {
    if (pointers > 0) {
      refuse(where, "this goes through a pointer that is stored inside the loops",
             "keep the pointer in a variable of its own");
    }
    family.array.separate = true;
    family.array.liveOut = false;
    family.loopsAround = place.root.loopsAround;
    family.isScratch = place.root.instance < 0;
    layOutTemporary(place, family);
    return family;
  }
  checkTypes(place, path.cut, !place.steps.empty());
  layOut(place, path, family);

  const VarDecl& variable = *place.root.variable;
  size_t end = std::min(path.cut + 1, place.steps.size());  // Of what its address points to.
  while (end < place.steps.size() && place.steps[end].kind != Kind::Pointee) ++end;
  const bool hasField = hasFields(place, path.cut, end);
  const bool isTable = !family.dimensions.empty() && !family.dimensions[0].stride;
  const std::string start = textOf(place, path.cut, path.cut);
  family.array.isTemporary = false;
  family.address = hasField || rest.empty() ? "&" + textOf(place, end, path.cut) : start;
  if (const size_t row = rowStartOf(place, path.cut);
      isTable && hasFields(place, row, place.steps.size())) {
    family.array.group = "rows of " + textOf(place, row, path.cut);
  }
  if (hasField) {
    (isTable ? family.interleavedWith : family.array.group) = start;
    if (rest[0].kind == Kind::Pointee && !site_.function->hasAttr<clang::NonNullAttr>()) {
      symbols_.require(start + " != 0", describePath(place, path.cut) + " is null");
    }
  }
  size_t whole = place.steps.size();
  while (whole > path.cut && place.steps[whole - 1].kind == Kind::Field)
    family.array.offsetInRecord += offsetOfStep(place, --whole);
  if (!isTable && whole > path.cut && whole < place.steps.size())
    family.array.record = textOf(place, whole, path.cut);
  paths_.insert_or_assign(family.address, std::pair(place, path.cut));
  if (path.cut == 0 && pointers == 0 && !place.root.isReference) family.variable = &variable;
  family.root = &variable;
  family.isOneBlock = !place.root.isCast && !place.root.isReference &&
                      std::ranges::count(place.steps, Kind::Pointee, &Place::Step::kind) == 1;
  family.array.isVariable = place.isVariable();
  if (family.variable && family.dimensions.size() == 1 && rest[0].index &&
      variable.getType()->isConstantArrayType() &&
      variable.getType().isConstant(program_.context)) {
    family.array.isConstant = true;
    family.dimensions[0].extent = extentAt(place, 0, family.dimensions[0].checks);
  }
  const Usage::OfVariable& usage = site_.usage().of(variable);
  const bool isRestrict = isa<clang::ParmVarDecl>(variable) &&
                          variable.getType().isRestrictQualified() && site_.isFixed(variable) &&
                          usage.changes.empty() && usage.addresses.empty();
  family.array.separate = !place.root.isCast && !place.root.isReference && path.cut == 0 &&
                          !isTable && (pointers == 0 || isRestrict);
  return family;
}

Expr Storage::element(const Place& place, SourceLocation where) {
  if (place.isNull()) refuse(where, "this goes through a null pointer");
  const Path path = pathOf(place);
  const std::string name = makeName(kArraySigil, path.key, arrayNameOf(place));
  if (!families_.contains(name)) {
    families_.emplace(name, describeFamily(place, path, where)).first->second.array.name = name;
  }
  const std::vector<Expr> subscripts = subscriptsOf(place, path);
  for (const Expr& subscript : subscripts) symbols_.pinSmall(subscript);
  return ir::element(name, families_.at(name).array.element, subscripts);
}

void Storage::setContents(const std::string& array, const std::string& address) {
  Family& family = families_.at(array);
  family.array.isTemporary = false;
  family.address = address;
  family.array.isConstant = true;
}

Expr Storage::addScalar(const std::string& shown, Scalar type, int instance) {
  const std::string name = makeName(kArraySigil, fmt::format("{} {}", shown, instance), shown);
  families_[name].array = {.name = name, .element = type, .liveOut = false, .separate = true};
  return ir::element(name, type, {});
}

Expr Storage::target(const Place& place, SourceLocation where) {
  Expr result = element(place, where);
  if (!place.isTemporary()) {
    const Path path = pathOf(place);
    lessons_.learn(lessons_.written, path.key);
    lessons_.learn(lessons_.written, "in " + path.object);
  }
  return result;
}

bool Storage::isWritten(const Place& aggregate, SourceLocation where) {
  if (aggregate.isNull()) refuse(where, "this goes through a null pointer");
  return aggregate.isTemporary() || lessons_.written.contains("in " + pathOf(aggregate).object);
}

Expr Storage::entryValue(const Place& variable, SourceLocation where) {
  const Scalar type = scalarOf(variable.type(), where);
  checkTypes(variable, 0, false);
  watch(variable, 0, variable.root.text);
  return symbols_.add(textOfValue(variable), shownNameAt(variable, 0), type,
                      estimateOf(program_, *variable.root.variable));
}

Expr Storage::load(const Place& place, bool eagerly, SourceLocation where) {
  if (place.isNull() || place.isTemporary()) return element(place, where);
  const Path path = pathOf(place);
  if (lessons_.written.contains(path.key)) return element(place, where);
  if (place.steps.empty()) return entryValue(place, where);

  const Scalar type = scalarOf(place.type(), where);
  const size_t length = place.steps.size();
  const auto rest = std::span(place.steps).subspan(path.cut);
  const bool isField = rest.back().field && std::ranges::none_of(rest, &Place::Step::isSubscripted);
  const bool isInTable = contains(rest.subspan(1), Kind::Pointee, &Place::Step::kind);
  const VarDecl* root = place.root.variable;
  const bool isConstant = root && root->getType()->isConstantArrayType() &&
                          root->getType().isConstant(root->getASTContext());
  const bool isEager = eagerly && (ir::isInteger(type) || isConstant);
  if (isInTable || !(isField || isEager) || !makeReadable(place, length))
    return element(place, where);
  checkTypes(place, length, false);
  watch(place, length, path.key);
  std::string shown = shownNameAt(place, length);
  const Place::Step& last = rest.back();
  Expr estimate;
  if (!ir::isInteger(type)) {
    // No size.
  } else if (last.field && isHiddenLength(*last.field)) {
    estimate = ir::variable(lengthNameOf(containerNameOf(*declarationAt(place, length)), 0));
    shown += "_size";
  } else if (last.field || (length == 1 && !last.isSubscripted && last.kind == Kind::Pointee)) {
    estimate = ir::variable(shown);
  } else if (last.index->op == Op::Integer && (length == 1 || program_.isCpp())) {
    estimate = ir::variable(fmt::format("{}[{}]", shown, last.index->value));
  }
  return symbols_.add(textOfValue(place), shown, type, estimate);
}

/// A scoped enumeration takes part in no arithmetic.
}  // namespace tunectl::frontend
