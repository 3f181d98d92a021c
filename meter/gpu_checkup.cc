#include "meter/gpu_checkup.h"

#include <fmt/core.h>

#include "base/cuda_libraries.h"

#include "meter/gpu.h"
#include "meter/instruments.h"
#include "proto/runner_child.h"

namespace tunectl::meter {
namespace {

v1::Gpu startGpu(GpuCheckup& checkup, bool mayBeUnconfined) {
  const auto start = [&](bool isConfined) {
    return RunnerChild({.kernels = isConfined,
                        .whole = isConfined,
                        .readable = checkup.driverFolders,
                        .withGpu = true})
        .describeGpu();
  };
  std::string confined;
  try {
    if (checkup.isConfined) return start(true);
  } catch (const std::runtime_error& error) {
    confined = error.what();
  }
  v1::Gpu gpu;
  try {
    gpu = start(false);
  } catch (const std::runtime_error& error) {
    throw Unmeasurable(
        fmt::format("the driver starts no GPU: {}", error.what()),
        "see that `nvidia-smi` shows one, and that the worker may open /dev/nvidia*");
  }
  if (std::exchange(checkup.isConfined, false) && !mayBeUnconfined) {
    throw Unmeasurable("the GPU's driver does not start in a confined process: " + confined,
                       "give the worker --unconfined, if you trust those who submit");
  }
  return gpu;
}

}  // namespace

GpuCheckup checkGpu(bool isConfined, bool mayBeUnconfined) {
  GpuCheckup checkup = {.isConfined = isConfined};
  v1::Gpu gpu;
  const auto device = [&] {
    if (!CudaLibrary::driver())
      throw Unmeasurable("there is no NVIDIA driver", "run a worker on a node with a GPU");
    checkup.driverFolders = CudaLibrary::driver()->folders();
    gpu = startGpu(checkup, mayBeUnconfined);
    return fmt::format("{}, of capability {}, with {} multiprocessors and {} MiB{}", gpu.name(),
                       gpu.capability(), gpu.multiprocessors(), gpu.memory_bytes() >> 20,
                       checkup.isConfined ? "" : "; its jobs run unconfined");
  };
  const auto compiler = [&] {
    const std::optional<CudaLibrary>& nvrtc = CudaLibrary::nvrtc();
    if (!nvrtc) throw Unmeasurable("NVRTC was not found", kHowToGetNvrtc);
    checkup.nvrtcFolders = nvrtc->folders();
    int major = 0;
    int minor = 0;
    int driven = 0;
    nvrtc->call("nvrtcVersion", &major, &minor);
    CudaLibrary::driver()->call("cuDriverGetVersion", &driven);
    if (1000 * major + 10 * minor > driven) {
      throw Unmeasurable(
          fmt::format("NVRTC {}.{} is newer than the driver, which takes PTX up to CUDA {}.{}",
                      major, minor, driven / 1000, driven % 1000 / 10),
          "name an older NVRTC first in LD_LIBRARY_PATH, or update the driver");
    }
    return fmt::format("NVRTC {}.{}", major, minor);
  };
  if (!tryMetric(checkup.findings, "device", device) ||
      !tryMetric(checkup.findings, "compiler", compiler))
    return checkup;
  checkup.gpu = gpu;
  tryMetric(checkup.findings, kGpuJoules,
            [&] { return energyCounterOf(gpu), std::string("NVML"); });
  return checkup;
}

}  // namespace tunectl::meter
