#pragma once

#include "compiler/frontend/values/normal_form.h"
#include "compiler/frontend/values/symbols.h"

namespace tunectl::frontend {

/// What a loop's condition says of an iterator that takes constant steps.
struct Bounds {
  ir::Expr condition;  ///< The same, made quasi-affine; false for good once it has failed.
  ir::Expr trips;      ///< Negative for some empty loops.
};

/// Nothing unless the condition is a conjunction of bounds that the iterator moves towards.
std::optional<Bounds> boundsOf(const ir::Expr& condition, const ir::Expr& iterator,
                               const ir::Expr& start, int64_t step, Symbols& symbols);

std::vector<ir::Expr> conjunctsOf(const ir::Expr& condition);
/// For an inequality, what is at least 0 just where it holds; otherwise nothing.
std::optional<Polynomial> slackOf(const ir::Expr& comparison);

}  // namespace tunectl::frontend
