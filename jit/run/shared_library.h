#pragma once

// A kernel as one of the user's compilers builds it: a shared library, so that it brings that
// compiler's own run-time libraries.

#include <string>

#include "base/deadline.h"
#include "jit/run/rig.h"

namespace tunectl::jit {

using Command = std::vector<std::string>;

struct LibraryJob {
  v1::Source source;
  Deadline deadline = kNoDeadline;  ///< At which it is cut off.
};

/// Side by side. The compiler takes gcc's options.
std::vector<Compiled> buildLibraries(const Command& compiler, const std::vector<LibraryJob>& jobs,
                                     const Workload& workload);

/// All that a library takes from the workload that it is built for.
std::string glueOf(const Workload& workload);

/// Whether libraries keep some of the kernel's memory to themselves, where it is not compared.
bool hidesMemory(const harness::Inputs& inputs);

/// For children only: it is never unloaded. Ends the child if it does not load.
Callable loadLibrary(const Object& object, const Workload& workload);

}  // namespace tunectl::jit
