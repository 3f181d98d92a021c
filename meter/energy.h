#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "meter/sysfs.h"

namespace tunectl::meter {

/// RAPL counts in steps of about 1 ms, which is 1% of this.
inline constexpr double kEnergyWindowSeconds = 0.1;

struct Energy {
  double joules = 0;                 ///< Of every package and its memory.
  std::optional<double> dramJoules;  ///< The memory's part, where it has a counter that moves.
  std::optional<double> gpuJoules;   ///< The same of a GPU.
};

/// The machine's energy by RAPL: through powercap, or else the perf power events. It runs a thread,
/// which looks at the counters often enough that none can wrap twice unseen.
class EnergyMeter {
 public:
  /// Throws Unmeasurable.
  explicit EnergyMeter(const Sysfs& sysfs, double pollSeconds = 30);

  /// Throws Unmeasurable for a counter that is only for show, as some hypervisors have.
  void requireLife() const;

  /// Counts a GPU too, by its counter of millijoules.
  void addGpu(std::function<uint64_t()> read);

  /// What was used since the last call, or since the meter was made.
  Energy take();

  /// Such as `powercap: package-0, package-0/dram`.
  const std::string& source() const { return source_; }

  struct Zone {
    std::string name;
    bool isDram;
    std::function<uint64_t()> read;  ///< Throws SystemError.
    double joulesPerUnit;
    uint64_t range = 0;  ///< Where it wraps; 0 if the kernel has seen to that.
    uint64_t last = 0;
    uint64_t untaken = 0;
    bool isGpu = false;
  };

 private:
  void poll();

  std::vector<Zone> zones_;
  std::string source_;
  std::mutex mutex_;
  std::jthread poller_;
};

}  // namespace tunectl::meter
