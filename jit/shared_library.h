#pragma once

// A kernel as one of the user's compilers builds it: a shared library, so that it brings that
// compiler's own run-time libraries.

#include <string>

#include "jit/rig.h"

namespace tunectl::jit {

using Command = std::vector<std::string>;

/// The compiler takes gcc's options. A strict build has neither contraction nor fast maths. Throws
/// RunFailure.
Object buildLibrary(const Command& compiler, const v1::Source& source, const Workload& workload,
                    bool strict);

/// For children only: it is never unloaded. Ends the child if it does not load.
Callable loadLibrary(const Object& object, const Workload& workload);

}  // namespace tunectl::jit
