#pragma once

#include "compiler/codegen/loops/steady.h"

namespace tunectl::codegen {

/// Generates the compact code of a nest where `known` holds.
using EdgeGenerator = std::function<ir::Block(const Nest& nest, const isl::set& known)>;

/// The iterations `first` to `last` of an innermost loop, unrolled and in vectors. There is at
/// least one, and the loop's counter holds `first`.
ir::Block steadyLoop(const Nest& loop, const Steady& steady, const isl::set& known,
                     const ir::Expr& first, const ir::Expr& last, Storage& storage,
                     const EdgeGenerator& edge);

}  // namespace tunectl::codegen
