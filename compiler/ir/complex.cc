#include "compiler/ir/complex.h"

namespace tunectl::ir {

Scalar realPartOf(Scalar complex) {
  if (complex == Scalar::ComplexFloat) return Scalar::Float;
  return complex == Scalar::ComplexDouble ? Scalar::Double : Scalar::LongDouble;
}

std::string builtinFor(std::string_view function, Scalar real) {
  const char* suffix = real == Scalar::Float ? "f" : real == Scalar::Double ? "" : "l";
  return std::string("__builtin_").append(function).append(suffix);
}

Expr complexOf(const Expr& real, const Expr& imaginary) {
  const Scalar type = real->type == Scalar::Float    ? Scalar::ComplexFloat
                      : real->type == Scalar::Double ? Scalar::ComplexDouble
                                                     : Scalar::ComplexLongDouble;
  return call(kComplexOf, type, {real, imaginary});
}

Expr partOf(const Expr& complex, bool imaginary) {
  if (complex->name == kComplexOf) return complex->operands[imaginary ? 1 : 0];
  const Scalar type = realPartOf(complex->type);
  return call(builtinFor(imaginary ? "cimag" : "creal", type), type, {complex});
}

}  // namespace tunectl::ir
