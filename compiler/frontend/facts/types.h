#pragma once

#include "compiler/frontend/facts/syntax.h"
#include "compiler/ir/expr.h"

namespace tunectl::frontend {

/// Nothing for a type that is not one of C's standard arithmetic types.
std::optional<ir::Scalar> findScalar(QualType type);
/// Refuses where there is none.
ir::Scalar scalarOf(QualType type, SourceLocation place);

/// Of an arithmetic, bitwise or comparison operator, or of its compound assignment.
ir::Op operatorOf(const clang::BinaryOperator& expr);

/// The extents as they are written in a declaration, through typedefs and pointers, outermost
/// first; null for `[]`.
std::vector<const clang::Expr*> writtenExtentsOf(const clang::DeclaratorDecl& decl);
std::vector<const clang::Expr*> writtenExtentsOf(const clang::TypeSourceInfo* written);

/// A C condition that tells a pointer from an array.
std::string isPointerInC(const std::string& expression);

/// The range of an integer type, as far as an Index can hold it. Plain `char` has the values that
/// it has on every target.
int64_t lowestOf(ir::Scalar type);
int64_t highestOf(ir::Scalar type);

}  // namespace tunectl::frontend
