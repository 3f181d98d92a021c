#include "meter/instruments.h"

#include <algorithm>

#include "meter/gpu.h"

namespace tunectl::meter {
namespace {

/// Up to this share of a window, work between calls is taken to draw what the calls do.
constexpr double kNegligibleShare = 0.05;

/// A hypervisor may take an event and never count it. Any long copy has cycles, instructions and
/// stalls. It need not miss a cache, so those counters are judged as they are used.
void requireLife(const Event& event) {
  const Counter counter(event);
  if (event.metric != kCycles && event.metric != kInstructions && event.metric != kStallCycles)
    return;
  constexpr size_t kMostBytes = 32 << 20;
  for (size_t bytes = 1 << 16; counter.read().count == 0; bytes *= 2) {
    if (bytes > kMostBytes) {
      throw Unmeasurable("its counter stays at zero",
                         "run a worker on a physical machine, or give the virtual one a PMU");
    }
    std::vector<char> memory(bytes);
    volatile char* const cells = memory.data();
    for (size_t k = 0; k < bytes; k += 64) cells[k] = cells[bytes - 1 - k];
  }
}

}  // namespace

bool tryMetric(Findings& findings, const char* metric,
               const std::function<std::string()>& attempt) {
  v1::Checkup::Finding& finding = *findings.Add();
  finding.set_subject(metric);
  try {
    finding.set_detail(attempt());
    finding.set_good(true);
  } catch (const Unmeasurable& refusal) {
    finding.set_detail(refusal.what());
    finding.set_remedy(refusal.remedy());
  }
  return finding.good();
}

Inventory takeInventory(const Sysfs& sysfs, const std::vector<Event>& events) {
  Inventory inventory{sysfs};
  inventory.hasEnergy = tryMetric(inventory.findings, kJoules, [&] {
    const EnergyMeter meter(sysfs);
    meter.requireLife();
    return meter.source();
  });
  for (const char* metric : kCounters) {
    tryMetric(inventory.findings, metric, [&] {
      const auto event = std::ranges::find(events, metric, &Event::metric);
      if (event == events.end()) {
        throw Unmeasurable("tunectl knows no event for it on this processor",
                           "run a worker on a recent Intel, AMD or Arm core");
      }
      requireLife(*event);
      return inventory.events.emplace_back(*event).name;
    });
  }
  return inventory;
}

Instruments::Instruments(const Inventory& inventory) {
  if (inventory.hasEnergy) energy_ = std::make_unique<EnergyMeter>(inventory.sysfs);
  if (energy_ && inventory.gpu) {
    energy_->addGpu(energyCounterOf(*inventory.gpu));
    energyWindowSeconds_ = kGpuWindowSeconds;
  }
  for (const Event& event : inventory.events) tallies_.push_back({event, Counter(event)});
}

double Instruments::windowSeconds() const {
  return energy_ ? energyWindowSeconds_ : tallies_.empty() ? 0 : kCounterWindowSeconds;
}

void Instruments::openWindow() {
  for (Tally& tally : tallies_) tally.sum = {};
  callSeconds_ = calls_ = 0;
  if (energy_) energy_->take();
  opened_ = Clock::now();
}

void Instruments::beforeCall() {
  for (Tally& tally : tallies_) tally.atCall = tally.counter.read();
}

void Instruments::afterCall(double seconds) {
  for (Tally& tally : tallies_) tally.sum.addSpan(tally.atCall, tally.counter.read());
  callSeconds_ += seconds;
  ++calls_;
}

Values Instruments::closeWindow(const std::function<void()>& between) {
  const double seconds = secondsSince(opened_);
  Values values;
  if (seconds < windowSeconds()) return values;
  const Energy energy = energy_ ? energy_->take() : Energy();
  for (const Tally& tally : tallies_) {
    // No miss in a call is a measurement only from a counter that has been seen to move.
    if (const std::optional<double> count = tally.sum.estimate();
        count && tally.counter.read().count > 0) {
      values[tally.event.metric] = {*count * tally.event.scale / calls_, tally.event.name};
    }
  }
  if (energy.joules <= 0) return values;  // Some hypervisors show counters that never move.

  const double outside = seconds - callSeconds_;
  double watts = energy.joules / seconds;
  if (outside > kNegligibleShare * seconds) {
    if (!wattsBetween_) wattsBetween_ = wattsOf(between)->amount;
    watts = *wattsBetween_;
  }
  const double ownShare = 1 - watts * outside / energy.joules;
  if (ownShare <= 0) return values;
  values[kJoules] = {ownShare * energy.joules / calls_, energy_->source()};
  for (const auto& [metric, part] :
       {std::pair(kDramJoules, energy.dramJoules), {kGpuJoules, energy.gpuJoules}}) {
    if (part) values[metric] = {ownShare * *part / calls_, energy_->source()};
  }
  return values;
}

std::optional<Value> Instruments::wattsOf(const std::function<void()>& work) {
  if (!energy_) return std::nullopt;
  energy_->take();
  const Clock::time_point start = Clock::now();
  while (secondsSince(start) < energyWindowSeconds_) work();
  return Value{energy_->take().joules / secondsSince(start), energy_->source()};
}

}  // namespace tunectl::meter
