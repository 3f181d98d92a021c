#include "jit/rig.h"

#include <algorithm>
#include <cstring>

#include "base/deadline.h"
#include "jit/allocator.h"
#include "jit/hooks.h"
#include "jit/initialise.h"
#include "jit/libraries.h"
#include "jit/shared_library.h"

namespace tunectl::jit {
namespace {

constexpr double kSampleSeconds = 1e-3;
constexpr double kLongestSampleSeconds = 5e-3;  // Restoring the inputs included.

/// Takes the nests' times out of the trace.
Sample meanOf(double seconds, int nests, int calls) {
  Sample sample{seconds / calls};
  for (double& nest : std::span(trace().nestSeconds).first(nests)) {
    sample.nestSeconds.push_back(std::exchange(nest, 0) / calls);
  }
  return sample;
}

}  // namespace

Rig::Rig(const Workload& workload, int threads) : workload_(workload), threads_(threads) {
  limitThreads(threads);
  for (const Block& block : workload.layout().blocks) {
    std::memcpy(mapTouchedPages(workload.arena() + block.pages.low, block.pages.size()),
                workload.inputs() + block.pages.low, block.pages.size());
    restartClock();
  }
  allocator::setInputs({workload.arena(), static_cast<size_t>(workload.layout().bytes)});
}

Callable Rig::load(const Object& object) const {
  const Callable kernel =
      object.isLibrary
          ? loadLibrary(object, workload_)
          : Callable{link(object, workload_.subject().inputs, workload_.origins()).entry(),
                     findInLibraries(kParallelRegion)};
  if (threads_ > 1 && kernel.parallelRegion != nullptr) startThreads(kernel.parallelRegion);
  return kernel;
}

double Rig::timedCall(const Callable& kernel) const {
  for (const auto& [buffer, global, bytes] : kernel.mirrors) std::memcpy(global, buffer, bytes);
  restartClock();
  const Clock::time_point start = Clock::now();
  kernel.entry(workload_.origins().data());
  return secondsSince(start);
}

Sample Rig::callOnce(const Callable& kernel, int nests, double cutOffSeconds) {
  trace() = {};
  allocator::setClearing(true);
  cutOffAfter(cutOffSeconds * threads_);
  const double seconds = timedCall(kernel);
  cutOffAfter(0);
  for (const auto& [buffer, global, bytes] : kernel.mirrors) std::memcpy(buffer, global, bytes);
  restartClock();
  survivors_ = allocator::releaseSurvivors();
  allocator::setClearing(false);
  return meanOf(seconds, nests, 1);
}

Sample Rig::sample(const Callable& kernel, int nests, std::span<const Window> changed) const {
  const Clock::time_point start = Clock::now();
  double seconds = 0;
  int calls = 0;
  do {
    for (const Window& part : changed) {
      std::memcpy(workload_.arena() + part.low, workload_.inputs() + part.low, part.size());
    }
    seconds += timedCall(kernel);
    allocator::releaseSurvivors();
    ++calls;
  } while (seconds < kSampleSeconds && secondsSince(start) < kLongestSampleSeconds);
  return meanOf(seconds, nests, calls);
}

}  // namespace tunectl::jit
