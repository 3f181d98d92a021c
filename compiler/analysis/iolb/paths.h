#pragma once

#include "compiler/analysis/iolb/dataflow.h"
#include "compiler/analysis/iolb/subspace.h"

namespace tunectl::analysis {

/// A way back through the graph from most instances of a statement. A *broadcast* ends at a value
/// that many of them share. A *chain* comes back to the statement, and so can be followed again.
struct Path {
  std::string text;
  bool isChain;
  bool accumulates;
  int length;
  isl::union_map trail;  ///< { instance -> each vertex on its way, the last included }
  isl::union_map end;    ///< { instance -> the last }
};

/// The shortest first.
std::vector<Path> pathsFrom(const Dataflow& graph, const Dataflow::Node& node);

/// The least subspace such that two instances whose paths meet differ by a vector in it.
/// `place` is { instance -> point }.
Subspace kernelOf(const Path& path, const isl::union_map& place, int dimensions);

}  // namespace tunectl::analysis
