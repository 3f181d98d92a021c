#pragma once

#include <cstdint>
#include <string_view>

namespace tunectl::ir {

/// C's arithmetic types, and Index.
enum class Scalar : uint8_t {
  Bool,
  Char,
  SignedChar,
  UnsignedChar,
  Short,
  UnsignedShort,
  Int,
  UnsignedInt,
  Long,
  UnsignedLong,
  LongLong,
  UnsignedLongLong,
  Float,
  Double,
  LongDouble,
  ComplexFloat,
  ComplexDouble,
  ComplexLongDouble,
  /// A mathematical integer: iterators, sizes, subscripts, and conditions on them (0 or 1).
  /// Generated code holds it in a `long`, and its guard keeps it far from overflow.
  Index,
};

std::string_view spelling(Scalar type);
/// On an LP64 target, which is where tuned code runs.
int sizeOf(Scalar type);
bool isInteger(Scalar type);
bool isUnsigned(Scalar type);
bool isComplex(Scalar type);
Scalar integerOfSize(int bytes, bool isUnsigned);

}  // namespace tunectl::ir
