#include "meter/gpu.h"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "base/cuda_libraries.h"
#include "base/deadline.h"
#include "meter/sysfs.h"

namespace tunectl::meter {
namespace {

/// Of CUdevice_attribute.
enum Attribute : int {
  Kilohertz = 13,
  Multiprocessors = 16,
  MemoryKilohertz = 36,
  MemoryBits = 37,
  Major = 75,
  Minor = 76,
  FloatsPerDouble = 87,
};

void drive(const char* function, auto... arguments) {
  const CudaLibrary& driver = CudaLibrary::driver().value();
  const int error = driver.call(function, arguments...);
  if (error == 0) return;
  const char* name = "an unknown error";
  const char* known = nullptr;
  if (driver.call("cuGetErrorName", error, &known) == 0) name = known;
  throw SystemError(fmt::format("{} gives {}", function, name));
}

void measureTransfers(v1::Gpu& gpu) {
  constexpr size_t kLargeBytes = 8 << 20;
  constexpr int kTries = 5;
  uint64_t device = 0;
  void* host = nullptr;
  drive("cuMemAlloc_v2", &device, kLargeBytes);
  drive("cuMemAllocHost_v2", &host, kLargeBytes);
  const auto secondsFor = [&](size_t bytes) {
    double least = INFINITY;
    for (int tries = 0; tries < kTries; ++tries) {
      const Clock::time_point start = Clock::now();
      drive("cuMemcpyHtoDAsync_v2", device, host, bytes, nullptr);
      drive("cuStreamSynchronize", nullptr);
      least = std::min(least, secondsSince(start));
    }
    return least;
  };
  gpu.set_round_trip_seconds(secondsFor(1));
  gpu.set_transfer_bytes_per_second(kLargeBytes / secondsFor(kLargeBytes));
}

}  // namespace

v1::Gpu describeGpu() {
  if (!CudaLibrary::driver()) throw SystemError("libcuda.so.1 cannot be loaded");
  int device = 0;
  void* context = nullptr;
  drive("cuInit", 0U);
  drive("cuDeviceGet", &device, 0);
  drive("cuDevicePrimaryCtxRetain", &context, device);
  drive("cuCtxPushCurrent_v2", context);
  const auto figure = [&](Attribute attribute) {
    int value = 0;
    drive("cuDeviceGetAttribute", &value, attribute, device);
    return value;
  };
  const auto text = [&](const char* function) {
    std::array<char, 256> letters = {};
    drive(function, letters.data(), static_cast<int>(letters.size() - 1), device);
    return std::string(letters.data());
  };
  size_t bytes = 0;
  drive("cuDeviceTotalMem_v2", &bytes, device);
  v1::Gpu gpu;
  gpu.set_name(text("cuDeviceGetName"));
  gpu.set_bus_id(text("cuDeviceGetPCIBusId"));
  gpu.set_capability(fmt::format("{}.{}", figure(Major), figure(Minor)));
  gpu.set_multiprocessors(figure(Multiprocessors));
  gpu.set_memory_bytes(static_cast<int64_t>(bytes));
  gpu.set_cycles_per_second(1e3 * figure(Kilohertz));
  // Memory moves data on both edges of its clock.
  gpu.set_bytes_per_second(2e3 * figure(MemoryKilohertz) * figure(MemoryBits) / 8);
  gpu.set_floats_per_double(figure(FloatsPerDouble));
  measureTransfers(gpu);
  return gpu;
}

std::function<uint64_t()> energyCounterOf(const v1::Gpu& gpu) {
  const std::optional<CudaLibrary>& nvml = CudaLibrary::nvml();
  void* device = nullptr;
  if (!nvml || nvml->call("nvmlInit_v2") != 0 ||
      nvml->call("nvmlDeviceGetHandleByPciBusId_v2", gpu.bus_id().c_str(), &device) != 0)
    throw Unmeasurable("NVML does not find the GPU", "install the driver's libnvidia-ml.so.1");
  const auto read = [&nvml, device] {
    unsigned long long millijoules = 0;
    if (nvml->call("nvmlDeviceGetTotalEnergyConsumption", device, &millijoules) != 0 ||
        millijoules == 0)
      throw Unmeasurable("the GPU has no energy counter", "use a Volta or a later one");
    return uint64_t{millijoules};
  };
  read();
  return read;
}

}  // namespace tunectl::meter
