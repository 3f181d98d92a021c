// The memory that a call of a kernel can see, from the types of its inputs.

#include <clang/AST/ASTContext.h>
#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include <clang/AST/Mangle.h>
#include <clang/AST/RecordLayout.h>
#include "base/language.h"
#include "compiler/frontend/facts/classes.h"
#include "compiler/frontend/facts/names.h"
#include "compiler/frontend/facts/types.h"
#include "compiler/frontend/source/diagnostics.h"
#include "compiler/harness/usage.h"

namespace tunectl::harness {
namespace {

using clang::QualType;
using Kind = Cell::Kind;
using Role = Buffer::Role;

/// Past this many, pointers are null: a program's whole object graph is no kernel's input.
constexpr size_t kMostBuffers = 1000;
constexpr int64_t kMostSwitches = 32;

/// Of a real type. Plain `char` is the signed or the unsigned one.
std::optional<ir::Scalar> scalarOf(QualType type) {
  const auto scalar = type->isAnyComplexType() ? std::nullopt : frontend::findScalar(type);
  if (scalar != ir::Scalar::Char) return scalar;
  return type->isSignedIntegerType() ? ir::Scalar::SignedChar : ir::Scalar::UnsignedChar;
}

/// Fortran's, which may be only 0 or 1.
bool isLogical(QualType type) {
  const auto* named = type->getAs<clang::TypedefType>();
  return named != nullptr && named->getDecl()->getName().starts_with(kLogicalTypePrefix);
}

bool isZero(const clang::Expr& value, clang::ASTContext& context) {
  if (isa<clang::ImplicitValueInitExpr>(value)) return true;
  if (const auto* list = dyn_cast<clang::InitListExpr>(&value)) {
    return llvm::all_of(list->inits(), [&](const clang::Expr* e) { return isZero(*e, context); });
  }
  bool truth = true;
  return value.getType()->isScalarType() && value.EvaluateAsBooleanCondition(truth, context) &&
         !truth;
}

bool holdsAddress(const clang::Expr& value, clang::ASTContext& context) {
  if (const auto* list = dyn_cast<clang::InitListExpr>(&value)) {
    return llvm::any_of(list->inits(),
                        [&](const clang::Expr* e) { return holdsAddress(*e, context); });
  }
  return value.getType()->isPointerType() && !isZero(value, context);
}

/// Whether seeded numbers and fresh memory make a valid object of one of the library's classes.
bool canBeSeeded(const clang::RecordDecl& record) {
  constexpr std::array kPlain = {"array", "complex", "pair",       "shared_ptr",
                                 "span",  "tuple",   "unique_ptr", "valarray"};
  return !record.isInStdNamespace() || !isa<clang::CXXRecordDecl>(record) ||
         frontend::nameOf(record).starts_with('_') ||
         llvm::is_contained(kPlain, frontend::nameOf(record));
}

/// An object, with the way that leads to it.
struct Place {
  QualType type;
  std::vector<std::string> names;
  const clang::ValueDecl* declaration = nullptr;
  std::vector<const clang::RecordDecl*> enclosing;  // To end lists and trees.
  int64_t offset = 0;
  std::vector<Dimension> dimensions;
  std::string arrayName;  // As the front end chooses it.
  int vectorsAround = 0;
};

struct Describer {
  const clang::FunctionDecl& kernel;
  const Usage& usage;
  bool followEveryField;
  const std::set<std::string>& sizes;
  clang::ASTContext& context = kernel.getASTContext();
  Inputs inputs;
  std::deque<Place> places;  // One for each buffer.
  size_t current = 0;

  Inputs run() {
    inputs.location = frontend::locate(context.getSourceManager(), kernel.getLocation());
    for (const clang::ParmVarDecl* parameter : kernel.parameters()) {
      enqueue({Role::Argument}, {parameter->getType(), {parameter->getNameAsString()}, parameter});
    }
    if (const QualType object = objectTypeOf(kernel); !object.isNull())
      enqueue({Role::Argument}, {object, {"this"}});
    inputs.arguments = static_cast<int>(places.size());
    const QualType result = kernel.getReturnType();
    enqueue({Role::Result}, {result->isVoidType() ? context.CharTy : result, {"the result"}});
    for (const clang::VarDecl* global : usage.globals) addGlobal(*global);
    for (const frontend::Reading& reading : usage.readings) addGiven(*reading.target);
    for (; current < places.size(); ++current) describe(places[current]);
    return std::move(inputs);
  }

  int64_t sizeOf(QualType type) const {
    return context.getTypeSizeInChars(type->isReferenceType() ? context.VoidPtrTy : type)
        .getQuantity();
  }
  Buffer& buffer() { return inputs.buffers[current]; }

  void enqueue(Buffer buffer, Place place) {
    buffer.name = fmt::format("{}", fmt::join(place.names, "."));
    if (place.arrayName.empty()) place.arrayName = place.names.back();
    inputs.buffers.push_back(std::move(buffer));
    places.push_back(std::move(place));
  }

  /// Globals that are left out stay in the compiled code, as the source defines them.
  void addGlobal(const clang::VarDecl& first) {
    const clang::VarDecl& global = *first.getMostRecentDecl();
    const bool isCpp = context.getLangOpts().CPlusPlus;
    // No constructor runs before the kernel, so what one would set up is seeded.
    const clang::VarDecl* definition = nullptr;
    const clang::Expr* value = global.getAnyInitializer(definition);
    if (value && (frontend::isSetAtRunTime(*definition) ||
                  (isa<clang::CXXConstructExpr>(value) && !global.getType().isConstant(context))))
      value = nullptr;
    if (isCpp && (global.isStaticLocal() || global.getType()->isReferenceType())) return;
    const QualType element = context.getBaseElementType(global.getType());
    if (global.getTLSKind() != clang::VarDecl::TLS_None || element->isIncompleteType()) return;
    if (context.getSourceManager().isInSystemHeader(first.getLocation())) return;
    if (value && (element.isConstQualified() || holdsAddress(*value, context))) return;

    Buffer added{.role = Role::Global, .symbol = global.getNameAsString()};
    added.spelling = isCpp ? "::" + frontend::writtenNameOf(global) : added.symbol;
    if (isCpp) added.symbol = clang::ASTNameGenerator(context).getName(&global);
    if (global.isStaticLocal()) {
      const auto* owner = llvm::cast<clang::FunctionDecl>(global.getParentFunctionOrMethod());
      added.symbol = owner->getNameAsString() + "." + added.symbol;
      if (std::ranges::count(inputs.buffers, added.symbol, &Buffer::symbol) > 0) return;
    }
    added.initialised = global.isStaticLocal() || (value && !isZero(*value, context));
    added.definedElsewhere = global.hasDefinition() == clang::VarDecl::DeclarationOnly;
    added.ofSwitches = usage.testedArrays.contains(&first) && element->isIntegerType() &&
                       global.getType()->isConstantArrayType() &&
                       sizeOf(global.getType()) <= kMostSwitches * sizeOf(element);
    added.alignment = context.getDeclAlign(&global).getQuantity();
    enqueue(std::move(added), {global.getType(), {global.getNameAsString()}, &first});
  }

  /// All that are read in under one name share a value, which the harness keeps in a global.
  void addGiven(const clang::ValueDecl& target) {
    const std::string symbol = givenSymbol(target.getNameAsString());
    if (!target.getType()->isRealType() ||
        std::ranges::count(inputs.buffers, symbol, &Buffer::symbol) > 0)
      return;
    enqueue({.role = Role::Global, .symbol = symbol, .spelling = symbol, .definedElsewhere = true},
            {givenType(target), {target.getNameAsString()}, &target});
  }

  void describe(Place place) {
    while (const clang::ArrayType* array = context.getAsArrayType(place.type)) {
      ir::Expr extent;
      if (const auto* fixed = dyn_cast<clang::ConstantArrayType>(array)) {
        extent = ir::integer(fixed->getSExtSize());
      } else if (const auto* variable = dyn_cast<clang::VariableArrayType>(array)) {
        if (variable->getSizeExpr()) extent = extentOf(*variable->getSizeExpr(), context);
      }
      buffer().extents.push_back(extent);
      place.type = array->getElementType();
    }
    const clang::RecordDecl* record = place.type->getAsRecordDecl();
    const bool isOpenEnded =
        record && record->hasFlexibleArrayMember() && buffer().role == Role::Pointee;
    buffer().ofStructs = record != nullptr;
    buffer().elementBytes = isOpenEnded ? kOpenEnded : std::max<int64_t>(sizeOf(place.type), 1);
    buffer().alignment =
        std::max(buffer().alignment, context.getTypeAlignInChars(place.type).getQuantity());
    addCells(std::move(place));
  }

  Cell& addCell(Kind kind, const Place& place, int64_t bytes) {
    return buffer().cells.emplace_back(
        Cell{kind, ir::Scalar::UnsignedChar, place.offset, bytes, place.dimensions, place.names});
  }

  void addRepeated(Place place, QualType element, int64_t count) {
    if (count <= 0 || sizeOf(element) == 0) return;
    place.dimensions.push_back({count, sizeOf(element)});
    place.type = element;
    addCells(std::move(place));
  }

  void addCells(Place place) {
    const QualType type = place.type.getAtomicUnqualifiedType();
    if (isLogical(type)) {
      addCell(Kind::Integer, place, 1).type = ir::Scalar::Bool;
      ++place.offset;
      if (sizeOf(type) > 1) addCell(Kind::Opaque, place, sizeOf(type) - 1);
    } else if (const auto scalar = scalarOf(type)) {
      addCell(ir::isInteger(*scalar) ? Kind::Integer : Kind::Floating, place, sizeOf(type)).type =
          *scalar;
    } else if (const auto* fixed = context.getAsConstantArrayType(type)) {
      addRepeated(place, fixed->getElementType(), fixed->getSExtSize());
    } else if (const auto* flexible = context.getAsIncompleteArrayType(type)) {
      const int64_t room = buffer().elementBytes - place.offset;
      const QualType element = flexible->getElementType();
      addRepeated(place, element, room / std::max<int64_t>(sizeOf(element), 1));
    } else if (const auto* complex = type->getAs<clang::ComplexType>()) {
      addRepeated(place, complex->getElementType(), 2);
    } else if (const auto* vector = type->getAs<clang::VectorType>()) {
      addRepeated(place, vector->getElementType(), vector->getNumElements());
    } else if (frontend::hasEndPointer(type)) {
      addVector(std::move(place));
    } else if (const clang::RecordDecl* record = type->getAsRecordDecl();
               record && canBeSeeded(*record)) {
      addFields(std::move(place), *record);
    } else if (type->isPointerType() || type->isReferenceType()) {
      addPointer(place, type->getPointeeType());
    } else {
      addCell(Kind::Opaque, place, sizeOf(type));
    }
  }

  void addVector(Place place) {
    const int64_t pointerBytes = sizeOf(context.VoidPtrTy);
    const int64_t end = place.offset + sizeOf(place.type);
    const clang::RecordDecl* inner = place.type->getAsRecordDecl();
    while (frontend::fieldsOf(*inner).at(0)->getType()->isRecordType())
      inner = frontend::fieldsOf(*inner).at(0)->getType()->getAsRecordDecl();
    const auto fields = frontend::fieldsOf(*inner);
    const std::string length = frontend::lengthNameOf(place.names.back(), place.vectorsAround++);
    const int target = addPointee(place, fields.at(0)->getType()->getPointeeType());
    addCell(Kind::Pointer, place, pointerBytes).target = target;
    while ((place.offset += pointerBytes) < end)
      addCell(Kind::End, place, pointerBytes).endOf = target;
    if (target < 0) return;
    Buffer& elements = inputs.buffers[target];
    elements.length = length;
    elements.arrayName = place.arrayName;
    elements.isLengthRead = usage.fields.contains(fields.at(1));
    if (sizes.contains(length)) {
      elements.extents[0] = ir::variable(length);
    } else if (usage.lengths.contains(length)) {
      elements.extents[0] = usage.lengths.at(length);
    }
  }

  void addFields(Place place, const clang::RecordDecl& record) {
    place.enclosing.push_back(&record);
    const auto isUsed = [&](const clang::FieldDecl* field) { return usage.fields.contains(field); };
    const bool anyUsed = llvm::any_of(record.fields(), isUsed);
    if (const auto* derived = dyn_cast<clang::CXXRecordDecl>(&record)) {
      for (const clang::CXXBaseSpecifier& base : derived->bases()) {
        const clang::CXXRecordDecl* part = base.getType()->getAsCXXRecordDecl();
        if (base.isVirtual() || part->isEmpty()) continue;
        Place inner = place;
        inner.type = base.getType();
        inner.offset += context.getASTRecordLayout(derived).getBaseClassOffset(part).getQuantity();
        addCells(std::move(inner));
      }
    }
    for (const clang::FieldDecl* field : record.fields()) {
      if (field->isZeroSize(context)) continue;
      if (record.isUnion() && anyUsed && !isUsed(field)) continue;
      const auto bit = static_cast<int64_t>(context.getFieldOffset(field));
      Place inner = place;
      inner.type = field->getType();
      inner.offset += bit / 8;
      if (frontend::isHiddenLength(*field)) inner.names.emplace_back("size");
      if (!frontend::isHidden(*field)) {
        inner.declaration = field;
        inner.vectorsAround = 0;
        if (!field->getName().empty()) inner.names.push_back(field->getNameAsString());
        if (!frontend::isSubscriptable(record) || place.arrayName == "this")
          inner.arrayName = inner.names.back();
      }
      if (field->isBitField()) {
        const int64_t bytes = (bit % 8 + field->getBitWidthValue(context) + 7) / 8;
        if (bytes > 0) addCell(Kind::Opaque, inner, bytes);
      } else {
        addCells(std::move(inner));
      }
      if (!record.isUnion()) continue;
      // One member gives a union its data; the bytes of the others are still compared.
      addCell(Kind::Opaque, place, sizeOf(context.getRecordType(&record)));
      return;
    }
  }

  void addPointer(const Place& place, QualType pointee) {
    const int64_t bytes = sizeOf(context.VoidPtrTy);
    const QualType stream = context.getFILEType();
    if (pointee->isFunctionType()) {
      addCell(Kind::Function, place, bytes);
    } else if (!stream.isNull() && context.hasSameUnqualifiedType(pointee, stream)) {
      addCell(Kind::Stream, place, bytes);
    } else {
      const int target = addPointee(place, pointee);
      addCell(Kind::Pointer, place, bytes).target = target;
    }
  }

  int addPointee(const Place& place, QualType pointee) {
    if (pointee->isVoidType()) {
      // Two floats also read as a harmless double, which is not so the other way round.
      pointee = usage.pointeeTypes.lookup(place.declaration);
      if (pointee.isNull()) pointee = context.FloatTy;
    }
    const QualType element = context.getBaseElementType(pointee);
    const auto* field = llvm::dyn_cast_or_null<clang::FieldDecl>(place.declaration);
    const clang::CXXRecordDecl* record = element->getAsCXXRecordDecl();
    const bool isCounter = record && record->hasDefinition() && record->isDynamicClass() &&
                           frontend::isOfLibrary(*record);  // Of a shared_ptr.
    if (buffer().role == Role::Result || buffer().initialised || places.size() >= kMostBuffers ||
        element->isIncompleteType() || element->isFunctionType() || isCounter ||
        llvm::is_contained(place.enclosing, element->getAsRecordDecl()) ||
        (field && !followEveryField && !usage.fields.contains(field))) {
      return -1;
    }
    // A parameter that is written as an array keeps its outermost extent.
    const auto* parameter = llvm::dyn_cast_or_null<clang::ParmVarDecl>(place.declaration);
    const bool isDeclaredArray = buffer().role == Role::Argument && parameter != nullptr &&
                                 parameter->getOriginalType()->isArrayType();
    Buffer added{.role = Role::Pointee, .parent = static_cast<int>(current)};
    if (!isDeclaredArray && !place.type->isReferenceType()) added.extents.emplace_back();
    Place inner = place;
    inner.type = isDeclaredArray ? parameter->getOriginalType() : pointee;
    inner.offset = 0;
    inner.dimensions.clear();
    enqueue(std::move(added), std::move(inner));
    return static_cast<int>(places.size()) - 1;
  }
};

}  // namespace

Inputs describeInputs(const clang::FunctionDecl& kernel, const Usage& usage, bool followEveryField,
                      const std::set<std::string>& sizes) {
  return Describer{kernel, usage, followEveryField, sizes}.run();
}

}  // namespace tunectl::harness
