#pragma once

#include <functional>
#include <map>
#include <memory>

#include "meter/counters.h"
#include "meter/energy.h"
#include "proto/objective.h"

namespace tunectl::meter {

/// What works on a machine, found once by trying it.
struct Inventory {
  Sysfs sysfs;
  bool hasEnergy = false;
  std::optional<v1::Gpu> gpu;  ///< Whose energy counts too.
  std::vector<Event> events;
  Findings findings;  ///< One for each metric.
};

/// Adds a finding, and returns whether it is good. `attempt` returns what it reads from, or throws
/// Unmeasurable.
bool tryMetric(Findings& findings, const char* metric, const std::function<std::string()>& attempt);

/// Leaves no thread behind.
Inventory takeInventory(const Sysfs& sysfs, const std::vector<Event>& events);
inline Inventory takeInventory(const Sysfs& sysfs = {}) {
  return takeInventory(sysfs, eventsFor(sysfs.cpu()));
}

struct Value {
  double amount;
  std::string source;
};
/// By metric. One that could not be had is absent.
using Values = std::map<std::string, Value>;

/// An inventory's meters, opened for this thread and those that it starts later. They measure a
/// window, which is a run of calls with whatever must be done between them.
class Instruments {
 public:
  explicit Instruments(const Inventory& inventory);

  /// How long a window must last; 0 where there is nothing to read.
  double windowSeconds() const;

  void openWindow();
  void beforeCall();
  void afterCall(double seconds);

  /// The mean of one call. Energy cannot be read between short calls, so the power of what was
  /// done there is measured on its own, by repeating `between`, and taken off.
  Values closeWindow(const std::function<void()>& between);

  /// The power over one window of repeating this; nothing without an energy meter.
  std::optional<Value> wattsOf(const std::function<void()>& work);

 private:
  struct Tally {
    Event event;
    Counter counter;
    Reading atCall;
    Reading sum;
  };

  std::unique_ptr<EnergyMeter> energy_;
  double energyWindowSeconds_ = kEnergyWindowSeconds;
  std::vector<Tally> tallies_;
  std::optional<double> wattsBetween_;
  Clock::time_point opened_;
  double callSeconds_ = 0;
  int calls_ = 0;
};

}  // namespace tunectl::meter
