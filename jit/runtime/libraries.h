#pragma once

#include <string>

namespace tunectl::jit {

/// Looks in the libraries that kernels are linked with: C, maths, the compiler's, and OpenMP.
/// Null if none has it. The first call loads them, and throws SystemError if one is missing.
void* findInLibraries(const std::string& name);

/// Adds that of GCC or of LLVM to them. Throws SystemError.
void addCppLibrary(bool isLibcxx);

/// In a child, before it uses OpenMP: gives that library so many threads, one to a core. A single
/// thread is pinned to the processor that it is on.
void limitThreads(int threads);

/// The function by which both GCC's and LLVM's OpenMP libraries run a parallel region.
inline constexpr const char* kParallelRegion = "GOMP_parallel";

/// Runs an empty region through that function.
void startThreads(void* parallelRegion);

}  // namespace tunectl::jit
