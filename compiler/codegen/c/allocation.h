#pragma once

#include "compiler/codegen/c/parameters.h"

namespace tunectl::codegen {

/// The C around a call of the loops that gives them their buffers.
struct Allocation {
  std::string acquire;  ///< Returns a reason from its function where there is no memory.
  std::string release;
  Parameters buffers;           ///< And their strides, for the loops.
  std::set<std::string> needs;  ///< The symbols that their sizes depend on.
};

/// For those of the buffers that are `used` and not on the stack.
Allocation allocationOf(Context& context, const std::set<std::string>& used);

}  // namespace tunectl::codegen
