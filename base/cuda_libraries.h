#pragma once

// NVIDIA's libraries, which are loaded only when a GPU is asked for.

#include <optional>
#include <string>
#include <vector>

namespace tunectl {

inline constexpr const char* kHowToGetNvrtc =
    "install CUDA 11.2 or later, or just its NVRTC, and name the folder of libnvrtc.so in "
    "LD_LIBRARY_PATH";

class CudaLibrary {
 public:
  // Each is nothing where it is not installed. Loading one starts no device.
  static const std::optional<CudaLibrary>& driver();
  static const std::optional<CudaLibrary>& nvrtc();
  static const std::optional<CudaLibrary>& nvml();

  /// Returns the function's status, which is 0 for success. The arguments must have its
  /// parameters' types. Throws SystemError if the library lacks it.
  template <typename... Arguments>
  int call(const char* function, Arguments... arguments) const {
    return reinterpret_cast<int (*)(Arguments...)>(find(function))(arguments...);
  }

  /// Where it lies, and the libraries that it loads itself.
  std::vector<std::string> folders() const;

 private:
  explicit CudaLibrary(void* handle) : handle_(handle) {}
  static std::optional<CudaLibrary> firstOf(const std::vector<const char*>& names);
  void* find(const char* function) const;

  void* handle_;
};

}  // namespace tunectl
