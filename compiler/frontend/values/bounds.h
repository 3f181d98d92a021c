#pragma once

#include "compiler/frontend/values/normal_form.h"
#include "compiler/frontend/values/symbols.h"

namespace tunectl::frontend {

/// What a loop's condition says of an iterator that takes constant steps.
struct Bounds {
  Expr condition;  ///< The same, made quasi-affine; false for good once it has failed.
  Expr trips;      ///< Negative for some empty loops.
};

/// Nothing unless the condition is a conjunction of bounds that the iterator moves towards.
std::optional<Bounds> boundsOf(const Expr& condition, const Expr& iterator, const Expr& start,
                               int64_t step, Symbols& symbols);

/// The bound that a loop's iterator runs towards; nothing unless it has just one.
std::optional<Polynomial> farBoundOf(const Control& loop);

std::vector<Expr> conjunctsOf(const Expr& condition);
/// For an inequality, what is at least 0 just where it holds; otherwise nothing.
std::optional<Polynomial> slackOf(const Expr& comparison);

}  // namespace tunectl::frontend
