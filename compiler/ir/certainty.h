#pragma once

// What code does whichever way its branches go.

#include <set>

#include "compiler/ir/stmt.h"

namespace tunectl::ir {

/// What it evaluates.
std::set<Expr, ExprLess> certainIn(const Block& code);

bool alwaysAssigns(const Block& code, const Expr& target);

}  // namespace tunectl::ir
