#pragma once

// Attributes and pragmas that change what code means, and that tuned code would not carry.

#include "compiler/frontend/reach.h"

namespace tunectl::frontend {

/// Throws Refusal where one applies to the function or to anything in the reach.
void requireOrdinaryAttributes(Program& program, const clang::FunctionDecl& function,
                               const Reach& reach);

/// Whether the pragma, once in force, may change what the code in the reach computes.
bool changesMeaning(const Directive& pragma, const Reach& reach);

}  // namespace tunectl::frontend
