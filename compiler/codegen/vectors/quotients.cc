// With l = ceil(log2 d) and m = ceil(2^(31 + l) / d), n / d is n * m >> (31 + l) for every n up to
// 2^31: m is too large by less than 1, which adds less than 1 / d. No product exceeds 2^63.

#include "compiler/codegen/vectors/quotients.h"

#include "compiler/codegen/vectors/bits.h"

namespace tunectl::codegen {

Expr quotientBy(const Expr& dividends, const Expr& divisor, Registers& registers) {
  constexpr Scalar kWide = Scalar::UnsignedLong;
  constexpr Scalar kNarrow = Scalar::UnsignedInt;
  const int lanes = dividends->lanes;
  const auto wide = [](int64_t value) { return integer(value, kWide); };
  const auto inPairs = [&](const Expr& scalar) { return broadcast(scalar, lanes / 2); };
  const auto signOf = [&](const Expr& vector) {
    return registers.bind(reinterpret(
        kNarrow, binary(Op::ShiftRight, vector, broadcast(integer(31, Scalar::Int), lanes))));
  };
  const auto negatedBy = [](const Expr& sign, const Expr& vector) {
    return minus(binary(Op::BitXor, vector, sign), sign);
  };

  const Expr size = registers.bind(
      cast(kWide, ir::call("__builtin_labs", Scalar::Long, {cast(Scalar::Long, divisor)})));
  const Expr zeros = ir::call("__builtin_clzl", Scalar::Int, {minus(plus(size, size), wide(1))});
  const Expr shift = registers.bind(minus(wide(31 + 63), cast(kWide, zeros)));
  const Expr power = binary(Op::ShiftLeft, wide(1), shift);
  const Expr factor = registers.bind(binary(Op::Divide, plus(power, minus(size, wide(1))), size));

  const Expr pairs = registers.bind(
      reinterpret(kWide, negatedBy(signOf(dividends), reinterpret(kNarrow, dividends))));
  const auto divided = [&](const Expr& half) {
    return binary(Op::ShiftRight, times(half, inPairs(factor)), inPairs(shift));
  };
  const Expr low = divided(binary(Op::BitAnd, pairs, inPairs(wide(UINT32_MAX))));
  const Expr high = divided(binary(Op::ShiftRight, pairs, inPairs(wide(32))));
  const Expr sizes = binary(Op::BitOr, low, binary(Op::ShiftLeft, high, inPairs(wide(32))));
  const Expr sign = signOf(binary(Op::BitXor, dividends, broadcast(divisor, lanes)));
  return registers.bind(reinterpret(Scalar::Int, negatedBy(sign, reinterpret(kNarrow, sizes))));
}

}  // namespace tunectl::codegen
