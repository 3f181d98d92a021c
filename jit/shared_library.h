#pragma once

// A kernel as one of the user's compilers builds it: a shared library, so that it brings that
// compiler's own run-time libraries.

#include <string>

#include "jit/rig.h"

namespace tunectl::jit {

/// `compiler` is a command for the shell, as `CC` is for make. It runs in the source's folder, and
/// reads the headers from disk. Throws RunFailure.
Object buildLibrary(const std::string& compiler, const v1::Source& source, const Workload& workload,
                    bool contraction);

/// For children only: it is never unloaded. Ends the child if it does not load.
Callable loadLibrary(const Object& object, const Workload& workload);

}  // namespace tunectl::jit
