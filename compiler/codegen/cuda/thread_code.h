#pragma once

#include "compiler/codegen/nest/nest.h"

namespace tunectl::codegen {

inline constexpr const char* kBarrier = "__syncthreads();";

inline Expr threadInBlock() { return ir::literal("threadIdx.x", Scalar::UnsignedInt); }

/// What one thread does of the children of a kernel's last loop over blocks or threads, where
/// `known` holds of the counters.
///
/// All of a block's threads reach each barrier, so loops in lockstep have the same bounds for all,
/// and a thread's own limits are tested inside. Loops that are short and fixed are unrolled, which
/// keeps small arrays in registers. Whole tiles get a version that tests nothing.
Block threadCodeOf(const Nest& parent, const model::Grid& grid, const Names& counters,
                   const isl::set& known);

}  // namespace tunectl::codegen
