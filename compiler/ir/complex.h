#pragma once

// Complex numbers and their parts.

#include "compiler/ir/expr.h"

namespace tunectl::ir {

inline constexpr const char* kComplexOf = "__builtin_complex";
/// Functions of the four parts of two factors: one part of their product, just as C computes it.
inline constexpr const char* kRealOfProduct = "TUNECTL_REAL_OF_PRODUCT";
inline constexpr const char* kImaginaryOfProduct = "TUNECTL_IMAGINARY_OF_PRODUCT";

Scalar realPartOf(Scalar complex);
/// `__builtin_sinf` for `sin` and a float.
std::string builtinFor(std::string_view function, Scalar real);

Expr complexOf(const Expr& real, const Expr& imaginary);
Expr partOf(const Expr& complex, bool imaginary);

/// Whether the node computes or loads a complex number. A variable only holds one.
inline bool makesComplex(const Expr& node) {
  return isComplex(node->type) && node->op != Op::Variable;
}

/// The same, by an operator or from memory. `unpair` leaves none.
inline bool isComplexOperation(const Expr& node) {
  return makesComplex(node) && node->op != Op::Call;
}

}  // namespace tunectl::ir
