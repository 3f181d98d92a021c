#pragma once

#include <string>
#include <string_view>

#include "compiler/ir/kernel.h"

namespace tunectl::ir {

/// The group of the scalars that are `register` variables, which have no address. The `base` of one
/// is C text for its first value. The call site declares a copy, which the epilogue may read.
inline constexpr std::string_view kRegisters = "register";

inline std::string copyOf(const Array& array) { return "tunectl_copy_" + array.name; }

}  // namespace tunectl::ir
