#pragma once

// From isl back to Index expressions. `names` are the variables of the set's dimensions.

#include "compiler/ir/expr.h"
#include "compiler/model/poly.h"

namespace tunectl::model {

using Names = std::vector<std::string>;

/// Rounds down where the aff has a denominator.
ir::Expr toExpr(const isl::aff& aff, const Names& names);
/// Has some value, or `otherwise` if that is given, where the function has none.
ir::Expr toExpr(const isl::pw_aff& function, const Names& names, ir::Expr otherwise = nullptr);
ir::Expr toCondition(const isl::set& set, const Names& names);

}  // namespace tunectl::model
