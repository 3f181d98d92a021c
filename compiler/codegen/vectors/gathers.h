#pragma once

// Neighbours at a place that data choose, as in an interpolation. Each lane loads them as one word.

#include <span>

#include "compiler/codegen/vectors/registers.h"

namespace tunectl::codegen {

/// Whether the assignment may change the value of the expression.
bool changes(const Stmt& assignment, const Expr& expr);

/// The elements side by side, this one among them, that straight code is sure to read before any
/// of them changes. Empty where words would not do, or gain nothing.
std::vector<Expr> runAround(const Expr& element, std::span<const Stmt> code, int width,
                            const Storage& storage);

/// A vector for each of `count` elements, which start at these.
std::vector<Expr> gatherRun(const Lanes& first, int64_t count, Registers& registers);

}  // namespace tunectl::codegen
