#include "compiler/codegen/cuda/nvrtc.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "base/cuda_libraries.h"
#include "base/error.h"

namespace tunectl::codegen {

std::string ptxOf(const std::string& cudaText, bool mayFuse) {
  const std::optional<CudaLibrary>& found = CudaLibrary::nvrtc();
  if (!found) throw InputError("kernels for a GPU need NVRTC, which was not found", kHowToGetNvrtc);
  const auto call = [&](const char* function, auto... arguments) {
    if (const int error = found->call(function, arguments...))
      throw SystemError(fmt::format("{} failed, with error {}", function, error));
  };
  int count = 0;
  call("nvrtcGetNumSupportedArchs", &count);
  std::vector<int> architectures(count);
  call("nvrtcGetSupportedArchs", architectures.data());
  // Older ones draw a warning from the releases that still have them.
  constexpr int kOldest = 60;
  const std::string architecture = fmt::format("--gpu-architecture=compute_{}",
                                               std::max(kOldest, std::ranges::min(architectures)));
  std::vector<const char*> options = {architecture.c_str(),
                                      mayFuse ? "--fmad=true" : "--fmad=false", "--ftz=false",
                                      "--prec-div=true", "--prec-sqrt=true"};
  // From 12.9 on it would start the driver, to keep a cache in the user's home.
  std::pair version(0, 0);
  call("nvrtcVersion", &version.first, &version.second);
  if (version >= std::pair(12, 9)) options.push_back("--no-cache");
  void* program = nullptr;
  call("nvrtcCreateProgram", &program, cudaText.c_str(), "kernels.cu", 0, nullptr, nullptr);
  const auto destroy = [&](void** own) { found->call("nvrtcDestroyProgram", own); };
  const std::unique_ptr<void*, decltype(destroy)> owner(&program, destroy);
  const auto textFrom = [&](const char* measure, const char* get) {
    size_t bytes = 0;
    call(measure, program, &bytes);
    std::string text(bytes, '\0');
    call(get, program, text.data());
    return text.erase(std::min(text.find('\0'), text.size()));
  };
  if (found->call("nvrtcCompileProgram", program, static_cast<int>(options.size()),
                  options.data()) != 0)
    throw SystemError("NVRTC did not compile the kernels:\n" +
                      textFrom("nvrtcGetProgramLogSize", "nvrtcGetProgramLog"));
  return textFrom("nvrtcGetPTXSize", "nvrtcGetPTX");
}

}  // namespace tunectl::codegen
