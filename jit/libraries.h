#pragma once

#include <string>

namespace tunectl::jit {

/// Looks in the libraries that kernels are linked with: C, maths, the compiler's, and OpenMP.
/// Null if none has it. The first call loads them, and throws SystemError if one is missing.
void* findInLibraries(const std::string& name);

/// In a child, once: gives OpenMP that many threads, one to a core, and starts them. A single
/// thread is pinned to the processor that it is on.
void startThreads(int threads);

}  // namespace tunectl::jit
