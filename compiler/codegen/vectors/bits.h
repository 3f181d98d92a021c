#pragma once

// Vectors as bits: conversions, comparisons and blends.

#include <span>

#include "compiler/codegen/vectors/lanes.h"

namespace tunectl::codegen {

/// In the steps that gcc keeps in vectors.
Expr converted(Scalar type, const Expr& vector);

/// The same bytes, in as many lanes of that type as they fill.
Expr reinterpret(Scalar type, const Expr& vector);

/// All ones in the lanes where it holds.
Expr comparison(Op op, const Expr& left, const Expr& right);

Expr merged(const Expr& mask, const Expr& whenSet, const Expr& whenClear);

/// The first few values of that type in each of some words, from the lowest bits up.
std::vector<Expr> partsOf(const Expr& words, Scalar type, int count);
/// The converse.
Expr wordsOf(std::span<const Expr> parts);

inline Expr without(const Expr& mask, const Expr& others) {
  return binary(Op::BitAnd, mask, unary(Op::Complement, others));
}

/// The bits that are set in each unsigned word. Few processors have that as one vector operation.
Expr countOfOnes(const Expr& words, const std::function<Expr(const Expr&)>& bind);

}  // namespace tunectl::codegen
