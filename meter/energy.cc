#include "meter/energy.h"

#include <fmt/format.h>
#include <unistd.h>

#include <condition_variable>
#include <cstring>
#include <memory>
#include <set>

#include "base/files.h"
#include "base/pattern.h"
#include "meter/counters.h"

namespace tunectl::meter {
namespace {

namespace fs = std::filesystem;
using Zone = EnergyMeter::Zone;

const fs::path kPowercap = "class/powercap";
const fs::path kPowerEvents = "bus/event_source/devices/power";

uint64_t numberIn(const std::string& text) { return std::strtoull(text.c_str(), nullptr, 0); }

Zone powercapZone(const Sysfs& sysfs, const std::string& folder, std::string name, bool isDram) {
  const fs::path counter = sysfs.path(kPowercap / folder / "energy_uj");
  const auto read = [counter] { return numberIn(readFile(counter)); };
  try {
    read();
  } catch (const SystemError& error) {
    throw Unmeasurable(error.what(),
                       "sudo chmod a+r /sys/class/powercap/intel-rapl:*/energy_uj, which lets "
                       "every user see the machine's power draw; for one group alone, see "
                       "90-tunectl-rapl.rules");
  }
  return {std::move(name), isDram, read, 1e-6,
          numberIn(sysfs.line(kPowercap / folder / "max_energy_range_uj").value_or(""))};
}

/// A package holds its core and uncore zones, but not its dram. psys and the mmio zones count the
/// same energy again.
std::vector<Zone> powercapZones(const Sysfs& sysfs) {
  const Pattern packageName(R"(package-(\d+)(-die-\d+)?)");
  // Some kernels list an AMD socket's one counter under each of its dies.
  const bool diesShareCounter = sysfs.cpu().maker == Cpu::Maker::Amd;
  std::set<std::string> sockets;
  std::vector<Zone> zones;
  for (const std::string& folder : sysfs.entries(kPowercap, "intel-rapl:[0-9a-f]+")) {
    const std::string name = sysfs.line(kPowercap / folder / "name").value_or("");
    const std::vector<std::string> match = packageName.groupsOf(name);
    if (match.empty()) continue;
    if (!sockets.insert(match[1]).second && diesShareCounter) continue;
    zones.push_back(powercapZone(sysfs, folder, name, false));
    for (const std::string& part : sysfs.entries(kPowercap, folder + ":[0-9a-f]+")) {
      if (sysfs.line(kPowercap / part / "name") != "dram") continue;
      zones.push_back(powercapZone(sysfs, part, name + "/dram", true));
    }
  }
  return zones;
}

/// The kernel names one CPU of each package, on which its events must be opened.
std::vector<Zone> perfZones(const Sysfs& sysfs) {
  std::vector<Zone> zones;
  for (const std::string name : {"energy-pkg", "energy-ram"}) {
    const auto type = sysfs.line(kPowerEvents / "type");
    const auto event = sysfs.line(kPowerEvents / "events" / name);
    const auto scale = sysfs.line(kPowerEvents / "events" / (name + ".scale"));
    if (!type || !event || !scale) break;
    const Event encoded = {.name = name,
                           .type = static_cast<uint32_t>(numberIn(*type)),
                           .config = numberIn(event->substr(event->find('=') + 1))};
    for (const int cpu : parseCpuList(sysfs.line(kPowerEvents / "cpumask").value_or(""))) {
      const auto counter = std::make_shared<Counter>(encoded, cpu);
      zones.push_back({fmt::format("{} on cpu {}", name, cpu), name == "energy-ram",
                       [counter] { return counter->read().count; },
                       std::strtod(scale->c_str(), nullptr)});
    }
  }
  return zones;
}

Unmeasurable absence(const Cpu& cpu) {
  if (cpu.isVirtual) {
    return {"this virtual machine has no RAPL counters", "run a worker on a physical x86 machine"};
  }
  if (cpu.maker == Cpu::Maker::Intel || cpu.maker == Cpu::Maker::Amd) {
    return {"the kernel shows no RAPL zones", "sudo modprobe intel_rapl_msr"};
  }
  return {"this processor has no RAPL counters", "run a worker on an Intel or AMD machine"};
}

}  // namespace

EnergyMeter::EnergyMeter(const Sysfs& sysfs, double pollSeconds) {
  std::optional<Unmeasurable> firstRefusal;
  for (const auto& [way, find] :
       {std::pair("powercap", &powercapZones), std::pair("perf", &perfZones)}) {
    try {
      zones_ = find(sysfs);
    } catch (const Unmeasurable& refusal) {
      if (!firstRefusal) firstRefusal = refusal;
    }
    source_ = way;
    if (!zones_.empty()) break;
  }
  if (zones_.empty()) throw Unmeasurable(firstRefusal.value_or(absence(sysfs.cpu())));
  for (Zone& zone : zones_) {
    source_ += (&zone == zones_.data() ? ": " : ", ") + zone.name;
    zone.last = zone.read();
  }
  poller_ = std::jthread([this, pollSeconds](const std::stop_token& stop) {
    std::condition_variable_any never;
    std::unique_lock lock(mutex_);
    while (!never.wait_until(lock, stop, secondsFromNow(pollSeconds),
                             [&] { return stop.stop_requested(); })) {
      poll();
    }
  });
}

void EnergyMeter::poll() {
  for (Zone& zone : zones_) {
    const uint64_t now = zone.read();
    zone.untaken += now - zone.last + (now < zone.last ? zone.range : 0);
    zone.last = now;
  }
}

Energy EnergyMeter::take() {
  const std::lock_guard lock(mutex_);
  poll();
  Energy energy;
  for (Zone& zone : zones_) {
    const double joules = static_cast<double>(std::exchange(zone.untaken, 0)) * zone.joulesPerUnit;
    energy.joules += joules;
    if (zone.isDram) energy.dramJoules = energy.dramJoules.value_or(0) + joules;
  }
  return energy;
}

}  // namespace tunectl::meter
