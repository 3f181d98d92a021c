#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/ir/kernel.h"
#include "jit/code/subject.h"
#include "jit/data/cells.h"

namespace tunectl::jit {

/// The runner holds this many copies of the data: the inputs, those being worked on, and the
/// original's results with and without contraction.
inline constexpr int kCopies = 4;

/// Throws RunFailure, with both figures, if `kCopies` of that much data pass the memory limit.
void requireMemory(double dataBytes, const Limits& limits);

/// A buffer's size by its declaration; nothing where that leaves an extent open.
std::optional<double> declaredBytes(const harness::Buffer& buffer, const ir::Sizes& sizes);

/// The same for an argument, a result or a global, whose declaration must give it.
int64_t bytesOfVariable(const harness::Buffer& buffer);

/// Such as `a[3][4]`, or `8 bytes past the end of 'a'`.
std::string describePlace(const harness::Buffer& buffer, const ir::Sizes& sizes, Window window,
                          int64_t offset);

/// Stands for a buffer where captured memory has no known type.
inline constexpr int kUntyped = -1;

/// Instances of a buffer, side by side.
struct Block {
  int buffer;
  int64_t start;  ///< Of the part of the arena that is its own or its margin, up to the next block.
  int64_t origin;  ///< Of the first instance, in the arena.
  int64_t pitch;   ///< From one instance to the next.
  int64_t instances;
  Window window;  ///< What each instance spans.

  int64_t originOf(int64_t instance) const { return origin + instance * pitch; }
  /// The instance that holds a place in the arena, or has it in its margin.
  int64_t instanceAt(int64_t place) const;
};

/// Where everything lies in an arena.
struct Layout {
  /// The block that holds a place in the arena, or has it in its margin.
  const Block& blockAt(int64_t place) const;

  std::vector<Block> blocks;  ///< In order.
  std::vector<Window> runs;   ///< The whole pages that hold data, in order.
  std::vector<Window>
      variables;  ///< By buffer: from its origin to its end. Pointees may have none.
  int64_t bytes = 0;
};

/// For seeded data: a block and a run for each buffer, with a margin at each end, and unmapped gaps
/// between them. Throws RunFailure if the data need too much memory.
Layout layOut(const Subject& subject, const std::vector<Window>& windows);

}  // namespace tunectl::jit
