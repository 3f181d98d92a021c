// Translator: the bits of one type read as another, by memcpy or through a union.

#include <fmt/core.h>

#include "compiler/frontend/facts/refusal.h"
#include "compiler/frontend/facts/types.h"
#include "compiler/frontend/translate/translator.h"
#include "compiler/frontend/values/arithmetic.h"

namespace tunectl::frontend {

using ir::Expr;
using ir::Op;
using ir::Scalar;

namespace {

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
  return bytes == 0 ? bits : ir::binary(op, bits, ir::integer(int64_t{8} * bytes, Scalar::Int));
}

}  // namespace

int Translator::bytesPerBitCopy(const Place& to, const Place& from) {
  const auto target = findScalar(to.type());
  const auto source = findScalar(from.type());
  if (!isPlainBits(target) || !isPlainBits(source)) return 0;
  return std::max(ir::sizeOf(*target), ir::sizeOf(*source));
}

/// Copies the piece with this number, which is one of the wider elements.
void Translator::copyBits(const Place& to, const Place& from, const Expr& piece, Where where) {
  const int bytes = bytesPerBitCopy(to, from);
  const Scalar target = scalarOf(to.type(), where);
  const int read = ir::sizeOf(scalarOf(from.type(), where));
  const int written = ir::sizeOf(target);
  if (read != written) {
    pass_.symbols.require("__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__",
                          "the machine is not little-endian");
  }
  const auto at = [&](const Place& first, int size, int offset) {
    const Expr index = plus(times(piece, ir::integer(bytes / size)), ir::integer(offset / size));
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
  if (!member.isTemporary()) pass_.storage.element(member, where);  // For the check of its type.
  Place whole = member;
  whole.steps.pop_back();
  return whole.field(**field->getParent()->field_begin());
}

Expr Translator::punned(clang::QualType type, const Expr& value, Where where) {
  return withBits(scalarOf(type, where), bitsOf(value));
}

}  // namespace tunectl::frontend
