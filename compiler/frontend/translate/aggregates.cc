// Translator: whole structs and arrays, memset and memcpy.

#include <clang/AST/RecordLayout.h>
#include <fmt/core.h>
#include <llvm/Support/SaveAndRestore.h>

#include "compiler/frontend/facts/refusal.h"
#include "compiler/frontend/facts/types.h"
#include "compiler/frontend/source/input_limits.h"
#include "compiler/frontend/translate/translator.h"
#include "compiler/frontend/values/arithmetic.h"

namespace tunectl::frontend {

using ir::Expr;
using ir::Op;
using llvm::dyn_cast;

namespace {

bool isArray(const Place& place) { return !place.view.empty() || place.type()->isArrayType(); }

/// Refuses a struct that is more than the values of its fields.
void requireFieldsOnly(const clang::RecordDecl& record, bool mayHavePadding,
                       clang::SourceLocation where) {
  const clang::ASTContext& context = record.getASTContext();
  uint64_t bits = 0;
  for (const clang::FieldDecl* field : record.fields()) {
    if (record.isUnion() || field->isBitField() || field->getType().isVolatileQualified()) {
      refuse(where, "this copies a union, a bit-field or a volatile field");
    }
    bits += context.getTypeSize(field->getType());
  }
  if (!mayHavePadding && bits != context.getTypeSize(context.getRecordType(&record))) {
    refuse(where, "this stores a whole struct, which has padding", "assign its fields one by one");
  }
}

}  // namespace

void Translator::repeat(const Expr& count, bool unrolls, Where where,
                        const std::function<void(const Expr&)>& body) {
  Nest& nest = pass_.nest;
  const auto present = pass_.symbols.presentValue(count);
  const bool isShort = present && *present <= kMaxUnrolledTrips;
  if (ir::isConstant(count, 1) || (isShort && (unrolls || nest.irregular > 0))) {
    pass_.symbols.pin(count);
    for (int64_t i = 0; i < *present; ++i) body(ir::integer(i));
    return;
  }
  pass_.indexer.pinCoefficients(count);
  if (nest.irregular > 0 || !isAffine(count)) {
    refuse(where, "how much this stores depends on data", "write it as a loop");
  }
  const std::string name = makeName(kIteratorSigil, std::to_string(nest.loops.size()), "e");
  ir::Control loop{.kind = ir::Control::Kind::Loop,
                   .name = name,
                   .start = ir::integer(0),
                   .condition = ir::binary(Op::Less, ir::variable(name), count)};
  nest.loops.push_back({nullptr, name, loop.start, loop.condition, 1, count});
  loop.body = collect([&] { body(ir::variable(name)); });
  nest.loops.pop_back();
  emit(std::move(loop), where);
}

void Translator::forEachLeaf(const Place& to, const Place& from, Where where,
                             const LeafVisitor& visit) {
  countWork(where);
  if (isArray(to)) {
    const Expr extent = pass_.storage.extentOf(to, where);
    if (const Expr other = pass_.storage.extentOf(from, where); !ir::same(extent, other)) {
      pass_.symbols.require(ir::binary(Op::Equal, extent, other), "rows differ in length");
    }
    return repeat(extent, to.isTemporary() || from.isTemporary(), where, [&](const Expr& i) {
      forEachLeaf(to.firstElement().advanced(i, where), from.firstElement().advanced(i, where),
                  where, visit);
    });
  }
  const clang::RecordDecl* record = to.type()->getAsRecordDecl();
  if (!record) return visit(to, from);
  requireFieldsOnly(*record, to.isTemporary(), where);
  bytesOf(to, where);  // Another build may add a field.
  for (const clang::FieldDecl* field : record->fields()) {
    forEachLeaf(to.field(*field), from.field(*field), where, visit);
  }
}

void Translator::copy(const Place& to, const Place& from, Where where) {
  const Place target = withSpilledIndices(to, where);
  const Place source = withSpilledIndices(from, where);
  const llvm::SaveAndRestore lazily(eager_, false);
  forEachLeaf(target, source, where, [&](const Place& leaf, const Place& original) {
    store(leaf, load(original, where), where);
  });
}

void Translator::initialize(const Place& place, const clang::Expr& initializer) {
  const Where where = initializer.getExprLoc();
  if (llvm::isa<clang::ImplicitValueInitExpr>(initializer)) {
    return forEachLeaf(place, place, where, [&](const Place& leaf, const Place& /*same*/) {
      store(leaf, {zeroOf(scalarOf(leaf.type(), where))}, where);
    });
  }
  const auto* list = dyn_cast<clang::InitListExpr>(&initializer);
  if (!list) {
    store(place, value(initializer), where);
    return;
  }
  const auto part = [&](unsigned i, const Place& inner) {
    const clang::ImplicitValueInitExpr zero(inner.type());
    initialize(inner,
               i < list->getNumInits() ? *list->getInit(i) : static_cast<const clang::Expr&>(zero));
  };
  if (const auto* array = program_.context.getAsConstantArrayType(place.type())) {
    pass_.symbols.pin(pass_.storage.extentOf(place, where));
    for (unsigned i = 0; i < array->getZExtSize(); ++i) {
      part(i, place.firstElement().advanced(ir::integer(i), where));
    }
  } else if (isPun(place) && list->getInitializedFieldInUnion()) {
    part(0, place.field(*list->getInitializedFieldInUnion()));
  } else if (const clang::RecordDecl* record = place.type()->getAsRecordDecl()) {
    requireFieldsOnly(*record, true, where);
    for (const clang::FieldDecl* field : record->fields()) {
      part(field->getFieldIndex(), place.field(*field));
    }
  } else if (list->getNumInits() <= 1 && !isArray(place)) {
    part(0, place);
  } else {
    refuse(where, "this initialiser is not supported");
  }
}

Expr Translator::bytesOf(const Place& place, Where where) {
  if (isArray(place)) {
    return times(pass_.storage.extentOf(place, where), bytesOf(place.firstElement(), where));
  }
  if (place.type()->isIncompleteType())
    refuse(where, "the type of this memory is unknown", "give the pointer a type");
  const int64_t bytes = program_.context.getTypeSizeInChars(place.type()).getQuantity();
  if (!place.isTemporary() && !place.type()->isPointerType()) {
    const std::string text = pass_.storage.specimenOf(place);
    pass_.symbols.require(fmt::format("sizeof {} == {}", text, bytes),
                          fmt::format("the size of {} has changed", text));
  }
  return ir::integer(bytes);
}

void Translator::fillOrCopy(const clang::CallExpr& call, bool copies) {
  const Where where = call.getExprLoc();
  Place to = withSpilledIndices(pointer(*call.getArg(0)), where);
  Place from = copies ? withSpilledIndices(pointer(*call.getArg(1)), where) : to;
  const Expr byte = copies ? nullptr : pass_.indexer.valueOf(number(*call.getArg(1)));
  const Expr bytes = index(*call.getArg(2));
  if (to.isNull() || from.isNull()) refuse(where, "this goes through a null pointer");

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
      for (; isArray(place); place = place.firstElement()) ++count;
      return std::pair(count, place.type().getCanonicalType().getUnqualifiedType());
    };
    if (rank(to) != rank(from)) {
      for (Place* side : {&to, &from}) {
        if (isArray(*side)) *side = side->firstElement();
      }
    }
    if (rank(to) != rank(from)) {
      bitCopy = isArray(to) || isArray(from) ? 0 : bytesPerBitCopy(to, from);
      if (bitCopy == 0) refuse(where, "this copies between different types", "write it as a loop");
    }
  }

  const Expr each = bitCopy > 0 ? ir::integer(bitCopy) : bytesOf(to, where);
  Expr count;
  if (const auto exact = Polynomial(bytes).over(Polynomial(each))) {
    count = assuming(exact->toExpr(), assumptionsOf(bytes));
  } else if (isInvariant(bytes)) {
    count = ir::binary(Op::Divide, bytes, each);
    pass_.symbols.require(
        ir::binary(Op::Equal, ir::binary(Op::Remainder, bytes, each), ir::integer(0)),
        "a memset or memcpy covers part of an element or row");
  } else {
    refuse(where, "this may store part of an element", "write it as a loop");
  }
  const auto filler = [&](ir::Scalar type) {
    const int64_t bits = byte->op == Op::Integer ? byte->value & 0xff : 1;
    if (bits == 0) return zeroOf(type);
    if (ir::isInteger(type) && type != ir::Scalar::Bool) {
      if (ir::sizeOf(type) == 1 && !readsMemory(byte))
        return convert(type, convert(ir::Scalar::Long, byte));
      if (bits == 0xff) return convert(type, ir::integer(-1, ir::Scalar::Int));
    }
    refuse(where, "this fills wide elements with a byte other than zero", "write it as a loop");
  };
  const llvm::SaveAndRestore lazily(eager_, false);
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

}  // namespace tunectl::frontend
