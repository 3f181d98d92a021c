#include "jit/runtime/libraries.h"

#include <dlfcn.h>
#include <sched.h>

#include <cstdlib>
#include <vector>

#include "base/bundle.h"
#include "base/error.h"

namespace tunectl::jit {
namespace {

std::vector<void*> loadLibraries() {
  const auto& bundle = bundleFolder();
  const std::string openMp = bundle ? *bundle / "lib/libomp.so" : TUNECTL_OPENMP_LIBRARY;
  std::vector<void*> handles;
  for (const char* name : {"libc.so.6", "libm.so.6", "libgcc_s.so.1", openMp.c_str()}) {
    handles.push_back(dlopen(name, RTLD_NOW | RTLD_LOCAL));
    if (handles.back() == nullptr) throw SystemError(dlerror());
  }
  return handles;
}

}  // namespace

void* findInLibraries(const std::string& name) {
  static const std::vector<void*> libraries = loadLibraries();
  for (void* library : libraries) {
    if (void* address = dlsym(library, name.c_str())) return address;
  }
  return nullptr;
}

void limitThreads(int threads) {
  // The library reads these when it is first used, which is never in the runner itself.
  setenv("OMP_NUM_THREADS", std::to_string(threads).c_str(), 1);
  if (threads == 1) {
    setenv("OMP_THREAD_LIMIT", "1", 1);
    cpu_set_t here;
    CPU_ZERO(&here);
    CPU_SET(sched_getcpu(), &here);
    sched_setaffinity(0, sizeof here, &here);
    return;
  }
  setenv("OMP_PLACES", "cores", 1);
  setenv("OMP_PROC_BIND", "close", 1);
}

void startThreads(void* parallelRegion) {
  using Parallel = void(void (*)(void*), void*, unsigned, unsigned);
  reinterpret_cast<Parallel*>(parallelRegion)([](void*) {}, nullptr, 0, 0);
}

}  // namespace tunectl::jit
