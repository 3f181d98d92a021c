// Stands in for NVIDIA's driver and NVML. What a stream is given happens only when that is waited
// for, and misuse ends the process. It shows whether code is right, and never how fast it is.
//
//   STAND_IN_FAILS=FUNCTION:N   the Nth call of that function fails
//   STAND_IN_COUNTS=1           at exit, prints the launches, the bytes moved each way, and how
//                               many contexts, streams and allocations are still held

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <list>
#include <mutex>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "tests/gpu/stand_in/execution.h"

namespace tunectl::stand_in {
namespace {

constexpr int kOutOfMemory = 2;
constexpr int kLaunchFailed = 719;
constexpr size_t kMemoryBytes = size_t{1} << 30;

using Stream = std::vector<std::function<void()>>;
using Module = std::map<std::string, Kernel>;

struct Device {
  ~Device() {
    if (std::getenv("STAND_IN_COUNTS") == nullptr) return;
    std::printf("launches %zu, up %zu, down %zu, held %zu\n", launches, bytesUp, bytesDown,
                pushes + streams.size() + allocations.size() + pinned.size());
  }

  std::mutex mutex;
  std::map<std::string, int> calls;
  std::list<Module> modules;
  std::list<Stream> streams;
  Stream legacyStream;
  Allocations allocations;
  uint64_t nextAddress = uint64_t{1} << 48;
  std::map<const char*, std::vector<char>> pinned;
  size_t pushes = 0;
  size_t launches = 0;
  size_t bytesUp = 0;
  size_t bytesDown = 0;
} device;

thread_local int contextDepth = 0;

void expect(bool holds, const char* misuse) {
  if (!holds) throw std::runtime_error(misuse);
}

int serve(const std::string& function, const std::function<void()>& work,
          bool needsContext = true) try {
  const std::lock_guard lock(device.mutex);
  const char* failing = std::getenv("STAND_IN_FAILS");
  if (failing && failing == function + ':' + std::to_string(++device.calls[function])) {
    for (Stream& stream : device.streams) {
      if (function == "cuStreamSynchronize") stream.clear();
    }
    return function.starts_with("cuMemAlloc") ? kOutOfMemory : kLaunchFailed;
  }
  expect(!needsContext || contextDepth > 0, "no context is current");
  work();
  return 0;
} catch (const std::bad_alloc&) {
  return kOutOfMemory;
} catch (const std::exception& error) {
  std::fprintf(stderr, "the stand-in for the GPU, in %s: %s\n", function.c_str(), error.what());
  std::abort();
}

int serveAnywhere(const std::string& function, const std::function<void()>& work) {
  return serve(function, work, /*needsContext=*/false);
}

Stream& streamAt(void* handle) {
  if (handle == nullptr) return device.legacyStream;
  const auto found =
      std::ranges::find(device.streams, handle, [](Stream& one) -> void* { return &one; });
  expect(found != device.streams.end(), "there is no such stream");
  return *found;
}

char* onDevice(uint64_t address, size_t bytes) {
  const auto [memory, offset] = resolve(device.allocations, address);
  return memory->at(offset, bytes);
}

void expectPinned(const char* host, size_t bytes) {
  auto after = device.pinned.upper_bound(host);
  expect(after != device.pinned.begin(), "the host's memory is not pinned");
  --after;
  expect(host + bytes <= after->first + after->second.size(),
         "a transfer leaves the pinned memory");
}

int describe(const char* function, char* text, int room, const char* words) {
  return serveAnywhere(function, [&] { std::snprintf(text, room, "%s", words); });
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
extern "C" {

int cuInit(unsigned /*flags*/) {
  return serveAnywhere(__func__, [] {});
}
int cuDriverGetVersion(int* version) {
  return serveAnywhere(__func__, [&] { *version = 99000; });
}
int cuGetErrorName(int /*error*/, const char** name) {
  return serveAnywhere(__func__, [&] { *name = "CUDA_ERROR_LAUNCH_FAILED"; });
}
int cuDeviceGet(int* number, int ordinal) {
  return serveAnywhere(__func__, [&] { *number = ordinal; });
}
int cuDeviceGetName(char* text, int room, int /*device*/) {
  return describe(__func__, text, room, "Stand-in");
}
int cuDeviceGetPCIBusId(char* text, int room, int /*device*/) {
  return describe(__func__, text, room, "0000:01:00.0");
}
int cuDeviceTotalMem_v2(size_t* bytes, int /*device*/) {
  return serveAnywhere(__func__, [&] { *bytes = kMemoryBytes; });
}
int cuDeviceGetAttribute(int* value, int attribute, int /*device*/) {
  static const std::map<int, int> values = {{13, 1'000'000}, {16, 2}, {36, 1'000'000}, {37, 256},
                                            {75, 8},         {76, 0}, {87, 2}};
  return serveAnywhere(__func__, [&] { *value = values.at(attribute); });
}
int cuDevicePrimaryCtxRetain(void** context, int /*device*/) {
  return serveAnywhere(__func__, [&] { *context = &device; });
}

int cuDevicePrimaryCtxReset_v2(int /*device*/) {
  return serveAnywhere(__func__, [] {
    device.modules.clear();
    device.streams.clear();
    device.allocations.clear();
    device.pinned.clear();
  });
}

/// Addresses are never used again here, so one serves as its allocation's identity.
int cuPointerGetAttribute(uint64_t* identity, int attribute, uint64_t address) {
  constexpr int kBufferId = 7;
  constexpr int kInvalidValue = 1;
  const int status = serve(__func__, [&] {
    expect(attribute == kBufferId, "the attribute is not known");
    *identity = device.allocations.contains(address) ? address : 0;
  });
  return status == 0 && *identity == 0 ? kInvalidValue : status;
}

int cuCtxPushCurrent_v2(void* context) {
  return serveAnywhere(__func__, [&] {
    expect(context == &device, "there is no such context");
    ++contextDepth;
    ++device.pushes;
  });
}

int cuCtxPopCurrent_v2(void** context) {
  return serve(__func__, [&] {
    *context = &device;
    --contextDepth;
    --device.pushes;
  });
}

int cuModuleLoadData(Module** module, const char* ptx) {
  return serve(__func__, [&] { *module = &device.modules.emplace_back(parseModule(ptx)); });
}

int cuModuleGetFunction(const Kernel** kernel, const Module* module, const char* name) {
  return serve(__func__, [&] { *kernel = &module->at(name); });
}

int cuStreamCreate(void** stream, unsigned /*flags*/) {
  return serve(__func__, [&] { *stream = &device.streams.emplace_back(); });
}

int cuStreamDestroy_v2(void* stream) {
  return serve(__func__, [&] {
    expect(streamAt(stream).empty(), "the stream still has work");
    device.streams.remove_if([&](const Stream& one) { return &one == stream; });
  });
}

int cuStreamSynchronize(void* stream) {
  return serve(__func__, [&] {
    for (const auto& work : std::exchange(streamAt(stream), {})) work();
  });
}

int cuMemAlloc_v2(uint64_t* address, size_t bytes) {
  return serve(__func__, [&] {
    expect(bytes > 0, "an allocation is empty");
    if (bytes > kMemoryBytes) throw std::bad_alloc();
    *address =
        device.allocations.emplace(device.nextAddress += 2 * kMemoryBytes, bytes).first->first;
  });
}

int cuMemFree_v2(uint64_t address) {
  return serve(__func__, [&] {
    expect(device.allocations.erase(address) == 1, "there is no such allocation");
  });
}

int cuMemAllocHost_v2(char** host, size_t bytes) {
  return serve(__func__, [&] {
    std::vector<char> memory(bytes, '\x7c');
    *host = memory.data();
    device.pinned.emplace(*host, std::move(memory));
  });
}

int cuMemFreeHost(const char* host) {
  return serve(__func__,
               [&] { expect(device.pinned.erase(host) == 1, "there is no such allocation"); });
}

int cuMemcpyHtoDAsync_v2(uint64_t to, const char* from, size_t bytes, void* stream) {
  return serve(__func__, [&] {
    device.bytesUp += bytes;
    streamAt(stream).emplace_back([=] {
      expectPinned(from, bytes);
      std::memcpy(onDevice(to, bytes), from, bytes);
    });
  });
}

int cuMemcpyDtoHAsync_v2(char* to, uint64_t from, size_t bytes, void* stream) {
  return serve(__func__, [&] {
    device.bytesDown += bytes;
    streamAt(stream).emplace_back([=] {
      expectPinned(to, bytes);
      std::memcpy(to, onDevice(from, bytes), bytes);
    });
  });
}

int cuLaunchKernel(const Kernel* kernel, unsigned blocks, unsigned blocksY, unsigned blocksZ,
                   unsigned threads, unsigned threadsY, unsigned threadsZ, unsigned sharedBytes,
                   void* stream, void** parameters, void** /*extra*/) {
  return serve(__func__, [&] {
    expect(blocks > 0 && threads > 0 && std::cmp_less_equal(threads, kernel->mostThreads) &&
               blocksY * blocksZ * threadsY * threadsZ == 1 && sharedBytes == 0 &&
               kernel->sharedBytes <= 48 << 10,
           "the shape of a launch is wrong");
    std::vector<uint64_t> arguments(kernel->parameterBytes.size());
    for (size_t k = 0; k < arguments.size(); ++k)
      std::memcpy(&arguments[k], parameters[k], kernel->parameterBytes[k]);
    ++device.launches;
    streamAt(stream).emplace_back(
        [=] { launch(*kernel, blocks, threads, arguments, device.allocations); });
  });
}

int nvmlInit_v2() {
  return serveAnywhere(__func__, [] {});
}

int nvmlDeviceGetHandleByPciBusId_v2(const char* busId, void** handle) {
  constexpr int kNotFound = 6;
  *handle = &device;
  return std::string_view(busId) == "0000:01:00.0" ? 0 : kNotFound;
}

/// A joule more at each reading.
int nvmlDeviceGetTotalEnergyConsumption(void* /*handle*/, unsigned long long* millijoules) {
  static unsigned long long counted = 0;
  return serveAnywhere(__func__, [&] { *millijoules = counted += 1000; });
}
}
// NOLINTEND(readability-identifier-naming)

}  // namespace tunectl::stand_in
