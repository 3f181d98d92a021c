#include "compiler/codegen/vectors/bits.h"

namespace tunectl::codegen {
namespace {

/// An int that was cut to an unsigned type needs only its other bits cleared. Null for all else.
Expr widenedAgain(Scalar type, const Expr& vector) {
  const Scalar narrow = vector->type;
  if (!isInteger(type) || sizeOf(type) != 4 || sizeOf(narrow) >= 4 || !isUnsigned(narrow))
    return nullptr;
  Expr source = vector;
  while (source->op == Op::Cast && isInteger(source->type) && sizeOf(source->type) < 4 &&
         sizeOf(source->operands[0]->type) > sizeOf(source->type))
    source = source->operands[0];
  if (!isInteger(source->type) || sizeOf(source->type) != 4) return nullptr;
  const Expr kept = integer((1 << (8 * sizeOf(narrow))) - 1, type);
  return binary(Op::BitAnd, reinterpret(type, source), broadcast(kept, vector->lanes));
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
    const Expr bits = integer(int64_t{8} * sizeOf(type) * place, Scalar::UnsignedInt);
    return converted(type, binary(Op::ShiftRight, words, broadcast(bits, words->lanes)));
  });
}

Expr merged(const Expr& mask, const Expr& whenSet, const Expr& whenClear) {
  const Expr taken = binary(Op::BitAnd, mask, reinterpret(mask->type, whenSet));
  const Expr left =
      binary(Op::BitAnd, unary(Op::Complement, mask), reinterpret(mask->type, whenClear));
  return reinterpret(whenSet->type, binary(Op::BitOr, taken, left));
}

}  // namespace tunectl::codegen
