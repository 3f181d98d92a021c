#pragma once

#include "compiler/codegen/nest/nest.h"

namespace tunectl::codegen {

/// The part of a guard that looks for the failures that the sizes alone do not rule out.
struct FailureTests {
  Block code;
  /// The first byte and the end of what the code has read of each array. The tests hold only if the
  /// loops leave those bytes alone.
  std::vector<std::pair<Expr, Expr>> spans;
};

FailureTests failureTestsOf(const ir::Region& region);

}  // namespace tunectl::codegen
