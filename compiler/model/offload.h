#pragma once

// Tiles that run from a separate memory. Relations here start from the values of the loops around.

#include "compiler/model/plan.h"

namespace tunectl::model {

/// A box of an array in the separate memory.
struct LocalBuffer {
  std::string array;
  std::vector<std::pair<int, ir::Expr>> uses;  ///< Statements, each with an element that it names.
  int depth = 0;  ///< Filled and emptied in each iteration of this many loops.
  isl::multi_aff origin;
  std::vector<int64_t> extents;
  isl::set live;  ///< The iterations that use it.
  isl::map in;
  isl::map out;
  /// The iterations that take over what the one before them held, which then lies `shift` elements
  /// nearer the start.
  isl::set kept;
  int64_t shift = 0;
  bool isDoubled = false;  ///< Even and odd iterations have a box each.
  int64_t offset = 0;      ///< In the memory, in bytes.

  int64_t elements() const {
    int64_t product = 1;
    for (const int64_t extent : extents) product *= extent;
    return product;
  }
};

/// A statement's loops from `outer` to before `depth` are perfectly nested and run over tiles.
/// Where there are none, the loop after `outer` is one tile.
struct OffloadSite {
  int statement;
  int outer;
  int depth;
  std::vector<LocalBuffer> buffers;
  int64_t bytes = 0;
};

struct Offload {
  std::vector<OffloadSite> sites;  ///< They run one at a time, and so share the memory.
};

}  // namespace tunectl::model
