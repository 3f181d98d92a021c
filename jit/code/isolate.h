#pragma once

#include "jit/code/compile.h"

namespace llvm {
class Module;
}

namespace tunectl::jit {

/// Cuts a whole file's unoptimised module down to what its entry reaches, and makes it link alone.
Traits isolate(llvm::Module& module, const CompileOptions& options);

}  // namespace tunectl::jit
