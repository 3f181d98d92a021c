#pragma once

#include "compiler/frontend/build_checks.h"

namespace tunectl::frontend {

/// For a helper in a header, which can be edited after the tuned file is written. C has no way to
/// compare a function's text, so only generating the file again covers every edit. For a function
/// of numbers, this tests its type, and stops a build whose optimiser finds that it returns other
/// values than it did. Comes after the checks of the helper's macros and types.
void checkHeaderHelper(BuildChecks& checks, const clang::FunctionDecl& helper);

}  // namespace tunectl::frontend
