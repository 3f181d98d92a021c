#include "meter/counters.h"

#include <fmt/core.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace tunectl::meter {
namespace {

Unmeasurable refusal(const Event& event, bool wholeCpu, int error) {
  switch (error) {
    case EACCES:
      return {
          "this user may not open perf events",
          fmt::format("on the host, sudo sysctl kernel.perf_event_paranoid={}", wholeCpu ? 0 : 2)};
    case EPERM:
    case ENOSYS:
      return {"a filter of system calls, as a container has, forbids perf events",
              "add PERFMON to the container's capabilities, as kubernetes/workers.yaml does, or "
              "allow perf_event_open in its seccomp profile"};
    case ENOENT:
    case ENODEV:
    case EOPNOTSUPP:
      return {"the kernel has no hardware counter for it",
              "run a worker on a physical machine, or give the virtual one a PMU"};
    case EBUSY: return {"another program holds the counters", "stop that profiler"};
    default:
      return {fmt::format("opening {} failed: {}", event.name, std::strerror(error)),
              "see whether `perf stat` can count it"};
  }
}

Descriptor openEvent(const Event& event, int cpu) {
  const bool wholeCpu = cpu >= 0;
  perf_event_attr attributes = {};
  attributes.type = event.type;
  attributes.size = sizeof attributes;
  attributes.config = event.config;
  attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  // The power events refuse every one of these.
  attributes.inherit = attributes.exclude_kernel = attributes.exclude_hv = wholeCpu ? 0 : 1;
  Descriptor file(static_cast<int>(
      syscall(SYS_perf_event_open, &attributes, wholeCpu ? -1 : 0, cpu, -1, PERF_FLAG_FD_CLOEXEC)));
  if (!file) throw refusal(event, wholeCpu, errno);
  return file;
}

}  // namespace

void Reading::addSpan(const Reading& from, const Reading& to) {
  count += to.count - from.count;
  enabledNanoseconds += to.enabledNanoseconds - from.enabledNanoseconds;
  runningNanoseconds += to.runningNanoseconds - from.runningNanoseconds;
}

std::optional<double> Reading::estimate() const {
  if (runningNanoseconds == 0) return std::nullopt;
  return static_cast<double>(count) * static_cast<double>(enabledNanoseconds) /
         static_cast<double>(runningNanoseconds);
}

Counter::Counter(const Event& event) : Counter(event, -1) {}
Counter::Counter(const Event& event, int cpu) : file_(openEvent(event, cpu)) {}

Reading Counter::read() const {
  Reading reading;
  if (::read(file_.get(), &reading, sizeof reading) != sizeof reading) {
    throwErrno("reading a perf event");
  }
  return reading;
}

}  // namespace tunectl::meter
