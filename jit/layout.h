#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/ir/kernel.h"
#include "jit/cells.h"
#include "jit/subject.h"

namespace tunectl::jit {

/// The runner holds this many copies of the data: the inputs, those being worked on, and the
/// original's results with and without contraction.
inline constexpr int kCopies = 4;

/// Throws RunFailure, with both figures, if `kCopies` of that much data pass the memory limit.
void requireMemory(double dataBytes, const Limits& limits);

/// A buffer's size by its declaration; nothing where that leaves an extent open.
std::optional<double> declaredBytes(const harness::Buffer& buffer, const ir::Sizes& sizes);

/// Such as `a[3][4]`, or `8 bytes past the end of 'a'`.
std::string describePlace(const harness::Buffer& buffer, const ir::Sizes& sizes, Window window,
                          int64_t offset);

/// The whole pages that hold a buffer's instances, side by side, with a margin at each end.
struct Block {
  Window pages;    ///< In the arena.
  int64_t origin;  ///< Of the first instance, in the arena.
  int64_t pitch;   ///< From one instance to the next.
  int64_t instances;
  Window window;  ///< What each instance spans.

  int64_t originOf(int64_t instance) const { return origin + instance * pitch; }
  /// The instance that holds a place in the arena, or has it in its margin.
  int64_t instanceAt(int64_t place) const;
};

/// Where everything lies in an arena: a block for each buffer, with unmapped gaps between them.
struct Layout {
  /// Throws RunFailure if the data need too much memory.
  Layout(const Subject& subject, const std::vector<Window>& windows);

  /// The block that holds a place in the arena, or is nearest to it.
  int blockAt(int64_t place) const;

  std::vector<Block> blocks;
  int64_t bytes = 0;
};

}  // namespace tunectl::jit
