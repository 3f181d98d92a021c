#pragma once

#include "compiler/harness/inputs.h"

namespace clang {
class FunctionDecl;
}

namespace tunectl::harness {

struct Usage;

/// The kernel's parameters and result, the globals in `usage`, and all that their pointers lead to.
/// A field that `usage` does not have is left null, unless `followEveryField` is set.
Inputs describeInputs(const clang::FunctionDecl& kernel, const Usage& usage, bool followEveryField);

}  // namespace tunectl::harness
