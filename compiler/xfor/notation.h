#pragma once

// The way back: tuned loops as xfors, for people to read and change.

#include "compiler/codegen/compiler.h"

namespace tunectl::xfor {

/// As Compiler::lower, with xfors for loops. Each copy of a statement is a nest, and a loop that
/// holds several loops in a row stays a plain `for`. Also throws InputError for a step that xfors
/// cannot express, and where threads would need buffers of their own.
host::TunedCode lowerToXfors(const Compiler& compiler, const std::string& recipe);

}  // namespace tunectl::xfor
