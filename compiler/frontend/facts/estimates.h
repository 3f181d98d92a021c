#pragma once

// Likely values, as Index expressions over the names that `--size` takes. Null where unknown.

#include "compiler/frontend/facts/program.h"
#include "compiler/ir/expr.h"

namespace tunectl::frontend {

ir::Expr estimateOf(Program& program, const clang::Expr& expr);
ir::Expr estimateOf(Program& program, const VarDecl& variable);

}  // namespace tunectl::frontend
