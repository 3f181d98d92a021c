// Translator: whole structs and arrays, memset and memcpy, and the bits of one type as another.

#include <llvm/Support/SaveAndRestore.h>

#include <clang/AST/ExprCXX.h>
#include "compiler/frontend/facts/classes.h"
#include "compiler/frontend/translate/translator.h"

namespace tunectl::frontend {

namespace {

/// Refuses a struct that is more than the values of its fields, and padding.
void requireFieldsOnly(const clang::RecordDecl& record, SourceLocation where) {
  const auto* derived = dyn_cast<clang::CXXRecordDecl>(&record);
  if (derived && derived->getNumVBases() > 0) refuse(where, "this class has a virtual base");
  for (const clang::FieldDecl* field : fieldsOf(record)) {
    if (record.isUnion() || field->isBitField() || field->getType().isVolatileQualified()) {
      refuse(where, "this copies a union, a bit-field or a volatile field");
    }
  }
}

bool hasPadding(const clang::RecordDecl& record) {
  const clang::ASTContext& context = record.getASTContext();
  uint64_t bits = 0;
  for (const clang::FieldDecl* field : fieldsOf(record))
    bits += context.getTypeSize(field->getType());
  return bits != context.getTypeSize(context.getRecordType(&record));
}

/// Whether every pattern of its bits is a value.
bool isPlainBits(std::optional<Scalar> type) {
  return type && type != Scalar::Bool && type <= Scalar::Double;
}

Scalar unsignedOfSize(int bytes) {
  if (bytes <= 2) return bytes == 1 ? Scalar::UnsignedChar : Scalar::UnsignedShort;
  return bytes == 4 ? Scalar::UnsignedInt : Scalar::UnsignedLong;
}

Expr reinterpreted(Scalar type, const Expr& value) {
  return ir::make({.op = Op::Reinterpret, .type = type, .operands = {value}});
}

Expr bitsOf(const Expr& value) {
  const Scalar type = unsignedOfSize(ir::sizeOf(value->type));
  return ir::isInteger(value->type) ? convert(type, value) : reinterpreted(type, value);
}

/// Of the lowest bits, as many as the type has.
Expr withBits(Scalar type, const Expr& bits) {
  if (ir::isInteger(type)) return convert(type, bits);
  return reinterpreted(type, convert(unsignedOfSize(ir::sizeOf(type)), bits));
}

Expr shifted(Op op, const Expr& bits, int bytes) {
  return bytes == 0 ? bits : ir::binary(op, bits, integer(int64_t{8} * bytes, Scalar::Int));
}

/// The size of the wider of their elements; 0 unless both are plain numbers.
int bytesPerBitCopy(const Place& to, const Place& from) {
  const auto target = findScalar(to.type());
  const auto source = findScalar(from.type());
  if (!isPlainBits(target) || !isPlainBits(source)) return 0;
  return std::max(ir::sizeOf(*target), ir::sizeOf(*source));
}

}  // namespace

void Translator::repeat(const Expr& count, bool unrolls, Where where,
                        const std::function<void(const Expr&)>& body) {
  const auto present = symbols.presentValue(count);
  const bool isShort = present && *present <= kMaxUnrolledTrips;
  if (ir::isConstant(count, 1) || (isShort && (unrolls || nest.irregular > 0))) {
    symbols.pin(count);
    for (int64_t i = 0; i < *present; ++i) body(integer(i));
    return;
  }
  indexer.pinCoefficients(count);
  if (nest.irregular > 0 || !isAffine(count)) {
    refuse(where, "how much this stores depends on data", "write it as a loop");
  }
  const std::string name = makeName(kIteratorSigil, std::to_string(nest.loops.size()), "e");
  Control loop{.kind = Control::Kind::Loop,
               .name = name,
               .start = integer(0),
               .condition = lessThan(ir::variable(name), count)};
  nest.loops.push_back({nullptr, name, loop.start, loop.condition, 1, count});
  loop.body = collect([&] { body(ir::variable(name)); });
  nest.loops.pop_back();
  emit(std::move(loop), where);
}

void Translator::forEachLeaf(const Place& to, const Place& from, Where where,
                             const LeafVisitor& visit) {
  countWork(where);
  if (to.isArray()) {
    const Expr extent = storage.extentOf(to, where);
    if (const Expr other = storage.extentOf(from, where); !ir::same(extent, other)) {
      symbols.require(ir::binary(Op::Equal, extent, other), "rows differ in length");
    }
    return repeat(extent, to.isTemporary() || from.isTemporary(), where, [&](const Expr& i) {
      forEachLeaf(to.firstElement().advanced(i, where), from.firstElement().advanced(i, where),
                  where, visit);
    });
  }
  const clang::RecordDecl* record = to.type()->getAsRecordDecl();
  if (!record) return visit(to, from);
  requireFieldsOnly(*record, where);
  if (hasPadding(*record)) padding_.noteCopy(to, from, nest.loops.size(), where);
  bytesOf(to, where);  // Another build may add a field.
  for (const clang::FieldDecl* field : fieldsOf(*record)) {
    forEachLeaf(member(to, *field, where), member(from, *field, where), where, visit);
  }
}

void Translator::copy(const Place& to, const Place& from, Where where) {
  const Place target = withSpilledIndices(to, where);
  const Place source = withSpilledIndices(from, where);
  // The copy of a view has sizes in it.
  const SaveAndRestore eager(eager_, program.isCpp() && to.isTemporary());
  forEachLeaf(target, source, where, [&](const Place& leaf, const Place& original) {
    store(leaf, load(original, where), where);
  });
}

void Translator::initialize(const Place& place, const clang::Expr& written) {
  const clang::Expr& expr = program.isCpp() ? unwrapped(written) : written;
  const Where where = expr.getExprLoc();
  countWork(where);
  if (isa<clang::ImplicitValueInitExpr>(expr)) {
    forEachLeaf(place, place, where, [&](const Place& leaf, const Place& /*same*/) {
      store(leaf, zeroValueOf(leaf.type(), where), where);
    });
  } else if (const auto* list = dyn_cast<clang::InitListExpr>(&expr)) {
    initializeFromList(place, expr, list->inits());
  } else if (const auto* inParentheses = dyn_cast<clang::CXXParenListInitExpr>(&expr)) {
    initializeFromList(place, expr, inParentheses->getInitExprs());
  } else if (!initializeObject(place, expr)) {
    const SaveAndRestore eager(eager_,
                               eager_ || (program.isCpp() && place.type()->isIntegerType()));
    store(place, value(expr), where);
  }
}

Translator::Value Translator::zeroValueOf(QualType type, Where where) {
  return type->isPointerType() ? Value{nullptr, Place()} : Value{zeroOf(scalarOf(type, where))};
}

void Translator::initializeFromList(const Place& place, const clang::Expr& list,
                                    llvm::ArrayRef<const clang::Expr*> parts) {
  const Where where = list.getExprLoc();
  const auto* braces = dyn_cast<clang::InitListExpr>(&list);
  const auto part = [&](size_t i, const Place& inner) {
    const clang::ImplicitValueInitExpr zero(inner.type());
    const clang::Expr* filler =
        braces && braces->hasArrayFiller() ? braces->getArrayFiller() : &zero;
    initialize(inner, i < parts.size() ? *parts[i] : *filler);
  };
  const clang::RecordDecl* record = place.type()->getAsRecordDecl();
  if (const auto* array = context.getAsConstantArrayType(place.type())) {
    if (!braces && parts.size() < array->getZExtSize())
      refuse(where, "this initialiser is not supported");
    symbols.pin(storage.extentOf(place, where));
    for (unsigned i = 0; i < array->getZExtSize(); ++i) {
      part(i, place.firstElement().advanced(integer(i), where));
    }
  } else if (braces && record && braces->isTransparent()) {
    part(0, place);
  } else if (braces && isPun(place) && braces->getInitializedFieldInUnion()) {
    part(0, place.field(*braces->getInitializedFieldInUnion()));
  } else if (record) {
    requireFieldsOnly(*record, where);
    if (place.isTemporary() && hasPadding(*record)) padding_.noteFill(place, where);
    requireIdleDestructor(place.type(), where);
    size_t next = 0;
    if (const auto* derived = dyn_cast<clang::CXXRecordDecl>(record)) {
      for (const clang::CXXBaseSpecifier& base : derived->bases())
        part(next++, seenAs(place, base.getType(), where));
    }
    for (const clang::FieldDecl* field : record->fields()) {
      next < parts.size() ? initializeField(place, *field, *parts[next])
                          : part(next, place.field(*field));
      ++next;
    }
  } else if (parts.size() == 2 && place.type()->isAnyComplexType()) {
    Expr real;
    Expr imaginary;
    inAnyOrder(list, [&] { real = number(*parts[0]); }, [&] { imaginary = number(*parts[1]); });
    store(place, {complexOf(real, imaginary)}, where);
  } else if (parts.size() <= 1 && !place.isArray()) {
    part(0, place);
  } else {
    refuse(where, "this initialiser is not supported");
  }
}

Expr Translator::bytesOf(const Place& place, Where where) {
  if (place.isArray()) {
    return times(storage.extentOf(place, where), bytesOf(place.firstElement(), where));
  }
  if (place.type()->isIncompleteType())
    refuse(where, "the type of this memory is unknown", "give the pointer a type");
  const int64_t bytes = program.bytesOf(place.type());
  if (!place.isTemporary() && !place.type()->isPointerType() && place.sliced.isNull())
    symbols.requireSize(storage.specimenOf(place), bytes);
  return integer(bytes);
}

void Translator::fillOrCopy(const clang::CallExpr& call, bool copies) {
  const Where where = call.getExprLoc();
  Place to;
  Place from;
  Expr byte;
  Expr bytes;
  inAnyOrder(call, 3, [&](size_t i) {
    if (i == 0) from = to = withSpilledIndices(pointer(*call.getArg(0)), where);
    if (i == 1 && copies) from = withSpilledIndices(pointer(*call.getArg(1)), where);
    if (i == 1 && !copies) byte = indexer.valueOf(number(*call.getArg(1)));
    if (i == 2) bytes = index(*call.getArg(2));
  });
  if (to.isNull() || from.isNull()) refuse(where, "this goes through a null pointer");
  const SaveAndRestore inside(calls_, calls_ + 1);
  // These may copy forwards, as the loop below does.
  const auto copiesForwards = [](const FunctionDecl* one) {
    return isStandard(one, "copy") || isStandard(one, "copy_n") || isStandard(one, "move");
  };
  const auto firstOf = [](Place place) {
    while (place.isArray()) place = place.firstElement();
    return place;
  };
  if (libraryNameOf(call) == "memmove" && llvm::none_of(functions_, copiesForwards) &&
      (haveSamePath(firstOf(to), firstOf(from)) || to.type()->isRecordType() ||
       from.type()->isRecordType())) {
    refuse(where, "this may move elements within one array", "write it as a loop");
  }

  // From the first element of a row, a product of sizes covers whole rows.
  const auto startsRows = [&](const Place& place) {
    const size_t length = place.steps.size();
    return length >= 2 && place.steps[length - 2].index &&
           place.steps.back().kind == Place::Step::Kind::Element &&
           ir::isConstant(place.steps.back().index, 0) &&
           ir::isConstant(place.steps[length - 2].index, 0);
  };
  while (Polynomial(bytes).degree() >= 2 && startsRows(to) && startsRows(from)) {
    to.steps.pop_back();
    from.steps.pop_back();
  }
  int bitCopy = 0;
  if (copies) {
    const auto rank = [](Place place) {
      int count = 0;
      for (; place.isArray(); place = place.firstElement()) ++count;
      return std::pair(count, place.type().getCanonicalType().getUnqualifiedType());
    };
    if (rank(to) != rank(from)) {
      for (Place* side : {&to, &from}) {
        if (side->isArray()) *side = side->firstElement();
      }
    }
    if (rank(to) != rank(from)) {
      bitCopy = to.isArray() || from.isArray() ? 0 : bytesPerBitCopy(to, from);
      if (bitCopy == 0) refuse(where, "this copies between different types", "write it as a loop");
    }
  }

  const Expr each = bitCopy > 0 ? integer(bitCopy) : bytesOf(to, where);
  Expr count;
  if (const auto exact = Polynomial(bytes).over(Polynomial(each))) {
    count = assuming(exact->toExpr(), assumptionsOf(bytes));
  } else if (isInvariant(bytes)) {
    count = ir::binary(Op::Divide, bytes, each);
    symbols.require(ir::binary(Op::Equal, ir::binary(Op::Remainder, bytes, each), integer(0)),
                    "a memset or memcpy covers part of an element or row");
  } else {
    refuse(where, "this may store part of an element", "write it as a loop");
  }
  const auto filler = [&](Scalar type) {
    const int64_t bits = byte->op == Op::Integer ? byte->value & 0xff : 1;
    if (bits == 0) return zeroOf(type);
    if (ir::isInteger(type) && type != Scalar::Bool) {
      if (ir::sizeOf(type) == 1 && !readsMemory(byte))
        return convert(type, convert(Scalar::Long, byte));
      if (bits == 0xff) return convert(type, integer(-1, Scalar::Int));
    }
    refuse(where, "this fills wide elements with a byte other than zero", "write it as a loop");
  };
  const SaveAndRestore lazily(eager_, false);
  repeat(count, to.isTemporary() || from.isTemporary(), where, [&](const Expr& i) {
    if (bitCopy > 0) return copyBits(to, from, i, where);
    forEachLeaf(
        to.advanced(i, where), from.advanced(i, where), where,
        [&](const Place& leaf, const Place& original) {
          store(leaf, copies ? load(original, where) : Value{filler(scalarOf(leaf.type(), where))},
                where);
        });
  });
}

/// Copies the piece with this number, which is one of the wider elements.
void Translator::copyBits(const Place& to, const Place& from, const Expr& piece, Where where) {
  const int bytes = bytesPerBitCopy(to, from);
  const Scalar target = scalarOf(to.type(), where);
  const int read = ir::sizeOf(scalarOf(from.type(), where));
  const int written = ir::sizeOf(target);
  if (read != written) {
    symbols.require("__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__",
                    "the machine is not little-endian");
  }
  const auto at = [&](const Place& first, int size, int offset) {
    const Expr index = plus(times(piece, integer(bytes / size)), integer(offset / size));
    return first.advanced(index, where);
  };
  const Scalar wide = unsignedOfSize(std::max(bytes, 4));
  Expr bits;
  for (int offset = 0; offset < bytes; offset += read) {
    const Expr part = bitsOf(load(at(from, read, offset), where).number);
    const Expr placed = shifted(Op::ShiftLeft, convert(wide, part), offset);
    bits = bits ? ir::binary(Op::BitOr, bits, placed) : placed;
  }
  if (written < bytes) bits = spilled(bits, "bits", where);
  for (int offset = 0; offset < bytes; offset += written) {
    store(at(to, written, offset), {withBits(target, shifted(Op::ShiftRight, bits, offset))},
          where);
  }
}

/// A local union of numbers of one size is its first member.
bool Translator::isPun(const Place& whole) {
  const clang::RecordDecl* record = whole.type()->getAsRecordDecl();
  const bool isLocal =
      whole.isTemporary() || (whole.isVariable() && whole.root.variable->hasLocalStorage());
  if (!record || !record->isUnion() || record->field_empty() || !isLocal) return false;
  const auto first = findScalar(record->field_begin()->getType());
  return llvm::all_of(record->fields(), [&](const clang::FieldDecl* field) {
    const auto type = findScalar(field->getType());
    return !field->isBitField() && isPlainBits(type) && ir::sizeOf(*type) == ir::sizeOf(*first);
  });
}

/// Nothing unless the place is a later member of a union.
std::optional<Place> Translator::firstMemberFor(const Place& member, Where where) {
  const clang::FieldDecl* field = member.steps.empty() ? nullptr : member.steps.back().field;
  if (!field || !field->getParent()->isUnion() || field->getFieldIndex() == 0) return std::nullopt;
  if (!member.isTemporary()) storage.element(member, where);  // For the check of its type.
  Place whole = member;
  whole.steps.pop_back();
  return whole.field(**field->getParent()->field_begin());
}

Expr Translator::punned(QualType type, const Expr& value, Where where) {
  return withBits(scalarOf(type, where), bitsOf(value));
}

}  // namespace tunectl::frontend
