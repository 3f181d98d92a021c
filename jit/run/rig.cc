#include "jit/run/rig.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>

#include "base/deadline.h"
#include "jit/data/initialise.h"
#include "jit/run/shared_library.h"
#include "jit/run/timing.h"
#include "jit/runtime/allocator.h"
#include "jit/runtime/hooks.h"
#include "jit/runtime/libraries.h"

namespace tunectl::jit {
namespace {

constexpr double kSampleSeconds = 1e-3;
constexpr double kLongestSampleSeconds = 5e-3;  // Restoring the inputs included.

std::atomic<bool> calling = false;

std::span<double> nestTimes(int nests) { return std::span(trace().nestSeconds).first(nests); }

Sample meanOf(double seconds, int nests, int calls, meter::Values metrics = {}) {
  Sample sample{seconds / calls, {}, std::move(metrics)};
  for (const double nest : nestTimes(nests)) sample.nestSeconds.push_back(nest / calls);
  return sample;
}

}  // namespace

void addSample(const Sample& sample, v1::Measurement& measurement) {
  measurement.add_samples(sample.seconds);
  measurement.set_seconds(typical(measurement.samples()));
  for (int nest = 0; nest < std::ssize(sample.nestSeconds); ++nest) {
    if (nest == measurement.nest_seconds_size()) measurement.add_nest_seconds(INFINITY);
    measurement.set_nest_seconds(
        nest, std::min(measurement.nest_seconds(nest), sample.nestSeconds[nest]));
  }
  for (const auto& [name, value] : sample.metrics) {
    v1::Metric& metric = (*measurement.mutable_metrics())[name];
    metric.add_samples(value.amount);
    metric.set_value(typical(metric.samples()));
    metric.set_source(value.source);
  }
}

Rig::Rig(const Workload& workload, int threads)
    : workload_(workload), threads_(threads), instruments_(workload.subject().meters) {
  limitThreads(threads);
  std::vector<std::span<char>> buffers;
  for (const Window run : workload.layout().runs) {
    char* pages = mapTouchedPages(workload.arena() + run.low, run.size());
    std::memcpy(pages, workload.inputs() + run.low, run.size());
    buffers.emplace_back(pages, run.size());
    restartClock();
  }
  if (workload.subject().cold) rotation_.emplace(buffers);
  allocator::setInputs({workload.arena(), static_cast<size_t>(workload.layout().bytes)});
}

Callable Rig::load(const Object& object) {
  const Callable kernel =
      object.isLibrary
          ? loadLibrary(object, workload_)
          : Callable{link(object, workload_.subject().inputs, workload_.origins()).entry(),
                     findInLibraries(kParallelRegion)};
  if (threads_ > 1 && kernel.parallelRegion != nullptr) startThreads(kernel.parallelRegion);
  // A program starts the driver and has it compile the kernels only once.
  if (object.code.find("libcuda.so.1") != std::string::npos) {
    restore(kernel, {});
    timedCall(kernel);
    allocator::releaseSurvivors();
    restore(kernel, workload_.layout().runs);
  }
  return kernel;
}

bool Rig::isCalling() { return calling; }

void Rig::restore(const Callable& kernel, std::span<const Window> changed) {
  for (const Window& part : changed) {
    std::memcpy(workload_.arena() + part.low, workload_.inputs() + part.low, part.size());
  }
  for (const auto& [buffer, global, bytes] : kernel.mirrors) std::memcpy(global, buffer, bytes);
  if (rotation_) {
    rotation_->turn();
    for (const auto& [buffer, global, bytes] : kernel.mirrors) {
      evict(global, static_cast<int64_t>(bytes));
    }
  }
  restartClock();
}

double Rig::timedCall(const Callable& kernel) const {
  calling = true;
  const Clock::time_point start = Clock::now();
  kernel.entry(workload_.origins().data());
  const double seconds = secondsSince(start);
  calling = false;
  return seconds;
}

double Rig::meteredCall(const Callable& kernel) {
  instruments_.beforeCall();
  const double seconds = timedCall(kernel);
  instruments_.afterCall(seconds);
  return seconds;
}

Sample Rig::callOnce(const Callable& kernel, int nests, double cutOffSeconds) {
  trace() = {};
  allocator::setClearing(true);
  restore(kernel, {});
  cutOffAfter(cutOffSeconds * threads_);
  instruments_.openWindow();
  const double seconds = meteredCall(kernel);
  cutOffAfter(0);
  Sample sample = meanOf(seconds, nests, 1, instruments_.closeWindow([] {}));
  for (const auto& [buffer, global, bytes] : kernel.mirrors) std::memcpy(buffer, global, bytes);
  restartClock();
  survivors_ = allocator::releaseSurvivors();
  allocator::setClearing(false);
  return sample;
}

Sample Rig::sample(const Callable& kernel, int nests, std::span<const Window> changed) {
  std::ranges::fill(nestTimes(nests), 0);
  const Clock::time_point start = Clock::now();
  double seconds = 0;
  int calls = 0;
  do {
    restore(kernel, changed);
    seconds += timedCall(kernel);
    allocator::releaseSurvivors();
    ++calls;
  } while (seconds < kSampleSeconds && secondsSince(start) < kLongestSampleSeconds);
  return meanOf(seconds, nests, calls);
}

Sample Rig::meteredSample(const Callable& kernel, int nests, std::span<const Window> changed) {
  if (!hasMeters()) return sample(kernel, nests, changed);
  std::ranges::fill(nestTimes(nests), 0);
  const auto between = [&] {
    allocator::releaseSurvivors();
    restore(kernel, changed);
  };
  between();
  instruments_.openWindow();
  const Clock::time_point start = Clock::now();
  double seconds = meteredCall(kernel);
  int calls = 1;
  for (; secondsSince(start) < instruments_.windowSeconds(); ++calls) {
    between();
    seconds += meteredCall(kernel);
  }
  return meanOf(seconds, nests, calls, instruments_.closeWindow(between));
}

}  // namespace tunectl::jit
