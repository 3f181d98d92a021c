#include "jit/runtime/libraries.h"

#include <dlfcn.h>
#include <sched.h>

#include <cstdlib>
#include <vector>

#include "base/bundle.h"
#include "base/error.h"

namespace tunectl::jit {
namespace {

void* opened(const char* name) {
  void* handle = dlopen(name, RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) throw SystemError(dlerror());
  return handle;
}

std::vector<void*> loadLibraries() {
  const auto& bundle = bundleFolder();
  const std::string openMp = bundle ? *bundle / "lib/libomp.so" : TUNECTL_OPENMP_LIBRARY;
  std::vector<void*> handles;
  for (const char* name : {"libc.so.6", "libm.so.6", "libgcc_s.so.1", openMp.c_str()}) {
    handles.push_back(opened(name));
  }
#ifdef __x86_64__
  handles.push_back(opened("libmvec.so.1"));
#endif
  return handles;
}

std::vector<void*>& libraries() {
  static std::vector<void*> handles = loadLibraries();
  return handles;
}

}  // namespace

void* findInLibraries(const std::string& name) {
  for (void* library : libraries()) {
    if (void* address = dlsym(library, name.c_str())) return address;
  }
  return nullptr;
}

void addCppLibrary(bool isLibcxx) {
  void* library = opened(isLibcxx ? "libc++.so.1" : "libstdc++.so.6");
  libraries().push_back(library);
  // `ios_base::Init`, which the file's own start-up would run to make `std::cout`.
  char object = 0;
  if (void* start = dlsym(library, "_ZNSt8ios_base4InitC1Ev"))
    reinterpret_cast<void (*)(void*)>(start)(&object);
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
