#pragma once

// Columns whose lanes take turns in memory, as the fields of small structs do.

#include "compiler/codegen/vectors/strides.h"

namespace tunectl::codegen {

/// A vector for each of the first `columns` out of every `stride` elements, from this one on. Reads
/// nothing after the last lane of the last of them.
std::vector<Expr> loadInterleaved(const Expr& first, int columns, int stride, int lanes,
                                  const Storage& storage, const Binder& bind);

/// The columns must leave no gaps.
Block storeInterleaved(const Expr& first, const std::vector<Expr>& columns, const Storage& storage,
                       const Binder& bind);

}  // namespace tunectl::codegen
