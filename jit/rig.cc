#include "jit/rig.h"

#include <algorithm>
#include <cstring>

#include "base/deadline.h"
#include "jit/allocator.h"
#include "jit/hooks.h"
#include "jit/initialise.h"
#include "jit/libraries.h"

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
  startThreads(threads);
  for (const Block& block : workload.layout().blocks) {
    std::memcpy(mapTouchedPages(workload.arena() + block.pages.low, block.pages.size()),
                workload.inputs() + block.pages.low, block.pages.size());
    restartClock();
  }
  allocator::setInputs({workload.arena(), static_cast<size_t>(workload.layout().bytes)});
}

Program Rig::load(const Object& object) const {
  return link(object, workload_.subject().inputs, workload_.origins());
}

double Rig::timedCall(const Program& program) const {
  restartClock();
  const Clock::time_point start = Clock::now();
  program.call(workload_.origins().data());
  return secondsSince(start);
}

Sample Rig::callOnce(const Program& program, int nests, double cutOffSeconds) {
  trace() = {};
  allocator::setClearing(true);
  cutOffAfter(cutOffSeconds * threads_);
  const double seconds = timedCall(program);
  cutOffAfter(0);
  restartClock();
  survivors_ = allocator::releaseSurvivors();
  allocator::setClearing(false);
  return meanOf(seconds, nests, 1);
}

Sample Rig::sample(const Program& program, int nests, std::span<const Window> changed) const {
  const Clock::time_point start = Clock::now();
  double seconds = 0;
  int calls = 0;
  do {
    for (const Window& part : changed) {
      std::memcpy(workload_.arena() + part.low, workload_.inputs() + part.low, part.size());
    }
    seconds += timedCall(program);
    allocator::releaseSurvivors();
    ++calls;
  } while (seconds < kSampleSeconds && secondsSince(start) < kLongestSampleSeconds);
  return meanOf(seconds, nests, calls);
}

}  // namespace tunectl::jit
