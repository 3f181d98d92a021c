#pragma once

// C's arithmetic on typed expressions.

#include <llvm/ADT/APFloat.h>

#include "compiler/ir/complex.h"
#include "compiler/ir/expr.h"

namespace clang {
class NamedDecl;
}

namespace tunectl::frontend {

ir::Expr convert(ir::Scalar type, const ir::Expr& value);
ir::Expr zeroOf(ir::Scalar type);
/// As an int that is 0 or 1.
ir::Expr isNonzero(const ir::Expr& value);
/// The operands have one type, but for a shift's count and for a real with a complex number.
ir::Expr applyOperator(ir::Op op, const ir::Expr& left, const ir::Expr& right);
ir::Expr floatingLiteral(const llvm::APFloat& value, ir::Scalar type);
/// Of an enumerator or a compile-time constant of C++; otherwise null.
ir::Expr compileTimeValueOf(const clang::NamedDecl& decl);

bool hasAtMost(int nodes, const ir::Expr& expr);

}  // namespace tunectl::frontend
