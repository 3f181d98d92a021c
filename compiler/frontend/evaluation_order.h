#pragma once

#include <clang/AST/Stmt.h>

namespace tunectl::frontend {

/// Throws Refusal where a result may depend on the order in which the arguments of a call or the
/// operands of an operator are evaluated. C leaves that open, and gcc and clang differ.
void requireDefiniteOrder(const clang::Stmt& stmt);

}  // namespace tunectl::frontend
