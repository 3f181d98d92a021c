#pragma once

#include "compiler/codegen/c/context.h"

namespace tunectl::codegen {

/// Code that returns a reason from its function where the loops are too short to gain. It names
/// sizes only, and is empty where the plan has no threshold.
Block shortcutOf(const Plan& plan);

struct Guard {
  /// Returns a reason from its function where an assumption of the region does not hold: of the
  /// sizes, of subscripts, or that arrays do not overlap.
  Block code;
  std::string functions;  ///< The C of those that it calls.
};

Guard guardOf(Context& context);

}  // namespace tunectl::codegen
