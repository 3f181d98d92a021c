#pragma once

// The steps of a recipe. Each changes its operands' plan, and none checks dependences between
// instances: that is the one legality check's job. docs/recipes.md describes them.

#include <array>

#include "compiler/transform/operands.h"

namespace tunectl::transform {

inline constexpr int64_t kLargestTile = 1'000'000;

/// How recipes spell each model::Fuses, and each model::InstructionSet.
inline constexpr std::array<std::string_view, 3> kFusingWords = {"none", "left", "right"};
inline constexpr std::array<std::string_view, 4> kTargetWords = {"build", "avx", "avx2", "avx512"};

// What suits the code to a compiler and a processor.
void contract(const Operands& operands);
void target(const Operands& operands);

// Rewrites of the kernel.
void expand(const Operands& operands);
void store(const Operands& operands);
void split(const Operands& operands);
void peel(const Operands& operands);
void collapse(const Operands& operands);
void unsum(const Operands& operands);
void reassociate(const Operands& operands);
void reciprocal(const Operands& operands);

// Order.
void distribute(const Operands& operands);
void fuse(const Operands& operands);
void permute(const Operands& operands);
void shift(const Operands& operands);
void skew(const Operands& operands);
void reverse(const Operands& operands);
void schedule(const Operands& operands);
void offsets(const Operands& operands);
void tile(const Operands& operands);
void jam(const Operands& operands);
void unroll(const Operands& operands);
void vectorize(const Operands& operands);
void parallel(const Operands& operands);

// Order and storage, of every region.
void offload(const Operands& operands);

// Storage.
void pack(const Operands& operands);
void stage(const Operands& operands);
void threshold(const Operands& operands);
void prefetch(const Operands& operands);
void pragma(const Operands& operands);

}  // namespace tunectl::transform
