#include "compiler/codegen/vectors/bits.h"

namespace tunectl::codegen {
namespace {

/// An integer that was cut to an unsigned type needs only its other bits cleared. Null for all
/// else.
Expr widenedAgain(Scalar type, const Expr& vector) {
  const Scalar narrow = vector->type;
  if (!isInteger(type) || sizeOf(narrow) >= 4 || !isUnsigned(narrow)) return nullptr;
  const auto wasCut = [&](const Expr& one) {
    const Scalar from = one->op == Op::Cast ? one->operands[0]->type : one->type;
    return isInteger(from) && sizeOf(one->type) < sizeOf(from) && sizeOf(from) <= sizeOf(type);
  };
  Expr source = vector;
  while (wasCut(source)) source = source->operands[0];
  if (source == vector) return nullptr;
  const Scalar bits = sizeOf(source->type) == sizeOf(type)
                          ? type
                          : ir::integerOfSize(sizeOf(source->type), /*isUnsigned=*/true);
  const Expr kept = integer((1 << (8 * sizeOf(narrow))) - 1, bits);
  return cast(type, binary(Op::BitAnd, reinterpret(bits, source), broadcast(kept, vector->lanes)));
}

}  // namespace

/// Integers narrow by halves, and the short ones meet floating point as ints.
Expr converted(Scalar type, const Expr& vector) {
  const Scalar from = vector->type;
  if (const Expr cleared = widenedAgain(type, vector)) return cleared;
  if (isInteger(type) != isInteger(from) && std::min(sizeOf(type), sizeOf(from)) < 4)
    return converted(type, converted(Scalar::Int, vector));
  if (isInteger(type) && isInteger(from) && sizeOf(from) > 2 * sizeOf(type))
    return converted(type, cast(ir::integerOfSize(sizeOf(from) / 2, true), vector));
  return cast(type, vector);
}

Expr reinterpret(Scalar type, const Expr& vector) {
  const int lanes = vector->lanes * sizeOf(vector->type) / sizeOf(type);
  return ir::make({Op::Reinterpret, type, lanes, 0, "", {vector}});
}

Expr comparison(Op op, const Expr& left, const Expr& right) {
  const Scalar type = ir::integerOfSize(sizeOf(left->type), false);
  return ir::make({Op::Reinterpret, type, left->lanes, 0, "", {binary(op, left, right)}});
}

std::vector<Expr> partsOf(const Expr& words, Scalar type, int count) {
  return mapped(indices(count), [&](int place) {
    const Expr bits = integer(int64_t{8} * sizeOf(type) * place, words->type);
    return converted(type, binary(Op::ShiftRight, words, broadcast(bits, words->lanes)));
  });
}

Expr wordsOf(std::span<const Expr> parts) {
  if (parts.size() == 1) return parts[0];
  const int bytes = sizeOf(parts[0]->type);
  const Scalar narrow = ir::integerOfSize(bytes, true);
  const Scalar word = ir::integerOfSize(bytes * static_cast<int>(parts.size()), true);
  Expr words;
  for (int64_t shift = 0; const Expr& part : parts) {
    const bool wasCut = part->op == Op::Cast && isInteger(part->operands[0]->type);
    const Expr wide =
        converted(word, wasCut ? cast(narrow, part->operands[0]) : reinterpret(narrow, part));
    const Expr count = broadcast(integer(shift, word), part->lanes);
    words = words ? binary(Op::BitOr, words, binary(Op::ShiftLeft, wide, count)) : wide;
    shift += int64_t{8} * bytes;
  }
  return words;
}

Expr countOfOnes(const Expr& words, const std::function<Expr(const Expr&)>& bind) {
  const int bytes = sizeOf(words->type);
  const auto constant = [&](int64_t value) {
    return broadcast(integer(value, words->type), words->lanes);
  };
  const auto inEachByte = [&](const Expr& value, int64_t bits) {
    const int64_t ones = int64_t{0x0101'0101'0101'0101} >> (64 - 8 * bytes);
    return binary(Op::BitAnd, value, constant(bits * ones));
  };
  const auto down = [&](const Expr& value, int bits) {
    return binary(Op::ShiftRight, value, constant(bits));
  };
  const Expr pairs = bind(minus(words, inEachByte(down(words, 1), 0x55)));
  const Expr nibbles = bind(plus(inEachByte(pairs, 0x33), inEachByte(down(pairs, 2), 0x33)));
  Expr counts = bind(inEachByte(plus(nibbles, down(nibbles, 4)), 0x0f));
  for (int bits = 8; bits < 8 * bytes; bits *= 2) counts = bind(plus(counts, down(counts, bits)));
  return binary(Op::BitAnd, counts, constant(0x7f));
}

Expr merged(const Expr& mask, const Expr& whenSet, const Expr& whenClear) {
  const Expr taken = binary(Op::BitAnd, mask, reinterpret(mask->type, whenSet));
  const Expr left =
      binary(Op::BitAnd, unary(Op::Complement, mask), reinterpret(mask->type, whenClear));
  return reinterpret(whenSet->type, binary(Op::BitOr, taken, left));
}

}  // namespace tunectl::codegen
