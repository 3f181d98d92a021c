#pragma once

#include <map>
#include <string>

#include "compiler/ir/kernel.h"

namespace tunectl::quality {

/// The innermost loop that does most of a call's work.
struct SteadyState {
  /// What one iteration does, such as "24 fma<8>, 8 load, 3 load<8>". Subscripts are left out.
  std::string operations;
  int vectorArithmetic = 0;  ///< How many of those are sums, products and quotients of vectors.
  double share = 0;          ///< Of all elements that the call computes or stores.
};

/// Follows the control of generated loops at these sizes, and touches no data.
SteadyState steadyStateOf(const ir::Block& loops, const ir::Sizes& sizes);

}  // namespace tunectl::quality
