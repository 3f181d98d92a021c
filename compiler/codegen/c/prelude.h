#pragma once

#include "compiler/host/tuned_code.h"

namespace tunectl::codegen {

/// Puts the functions of a kernel's regions behind the macros that they and the wrappers use.
/// Every macro is defined only if it is not yet, so that a file can hold several tuned functions.
std::string withPrelude(const std::string& functions,
                        const std::vector<host::TunedCode::Wrapper>& wrappers);

/// `int NAME(long *spans, long count)`, which tells whether any two spans of memory conflict. Each
/// is four numbers: its start, its end, twice its owner plus 1 if it is written, and its row. Those
/// with one owner and row never conflict.
std::string overlapFunction(const std::string& name);

}  // namespace tunectl::codegen
