#include "base/cuda_libraries.h"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

#include "base/error.h"

namespace tunectl {

std::optional<CudaLibrary> CudaLibrary::firstOf(const std::vector<const char*>& names) {
  for (const char* name : names) {
    if (void* handle = dlopen(name, RTLD_LAZY | RTLD_LOCAL)) return CudaLibrary(handle);
  }
  return std::nullopt;
}

const std::optional<CudaLibrary>& CudaLibrary::driver() {
  static const auto library = firstOf({"libcuda.so.1"});
  return library;
}

const std::optional<CudaLibrary>& CudaLibrary::nvrtc() {
  static const auto library = firstOf({"libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12",
                                       "libnvrtc.so.11.2", "/usr/local/cuda/lib64/libnvrtc.so"});
  return library;
}

const std::optional<CudaLibrary>& CudaLibrary::nvml() {
  static const auto library = firstOf({"libnvidia-ml.so.1"});
  return library;
}

void* CudaLibrary::find(const char* function) const {
  void* address = dlsym(handle_, function);
  if (address == nullptr) throw SystemError(dlerror());
  return address;
}

std::vector<std::string> CudaLibrary::folders() const {
  const link_map* loaded = nullptr;
  if (dlinfo(handle_, RTLD_DI_LINKMAP, &loaded) != 0) throw SystemError(dlerror());
  const std::filesystem::path path = std::filesystem::absolute(loaded->l_name);
  return {path.parent_path(), std::filesystem::canonical(path).parent_path()};
}

}  // namespace tunectl
