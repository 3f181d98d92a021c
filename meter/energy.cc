#include "meter/energy.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <cstring>
#include <map>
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
    throw Unmeasurable(
        error.what(),
        "on the host, sudo chmod a+r /sys/class/powercap/intel-rapl:*/energy_uj, which lets "
        "every user see the machine's power draw; for one group alone, see "
        "90-tunectl-rapl.rules");
  }
  return {std::move(name), isDram, read, 1e-6,
          numberIn(sysfs.line(kPowercap / folder / "max_energy_range_uj").value_or(""))};
}

/// Some kernels list an AMD socket's one counter under each of its dies.
bool diesShareCounter(const Sysfs& sysfs) { return sysfs.cpu().maker == Cpu::Maker::Amd; }

/// A package holds its core and uncore zones, but not its dram. psys and the mmio zones count the
/// same energy again.
std::vector<Zone> powercapZones(const Sysfs& sysfs) {
  const Pattern packageName(R"(package-(\d+)(-die-\d+)?)");
  std::set<std::string> sockets;
  std::vector<Zone> zones;
  for (const std::string& folder : sysfs.entries(kPowercap, "intel-rapl:[0-9a-f]+")) {
    // Container runtimes mount an empty folder over where these links lead.
    if (std::error_code hidden; !fs::exists(sysfs.path(kPowercap / folder), hidden)) {
      throw Unmeasurable("this container hides the RAPL zones",
                         "mount the host's /sys elsewhere and name that place in TUNECTL_SYSFS, as "
                         "kubernetes/workers.yaml does");
    }
    const std::string name = sysfs.line(kPowercap / folder / "name").value_or("");
    const std::vector<std::string> match = packageName.groupsOf(name);
    if (match.empty()) continue;
    if (!sockets.insert(match[1]).second && diesShareCounter(sysfs)) continue;
    zones.push_back(powercapZone(sysfs, folder, name, false));
    for (const std::string& part : sysfs.entries(kPowercap, folder + ":[0-9a-f]+")) {
      if (sysfs.line(kPowercap / part / "name") != "dram") continue;
      zones.push_back(powercapZone(sysfs, part, name + "/dram", true));
    }
  }
  return zones;
}

/// One for each counter: the events must be opened on the CPUs that the kernel names.
std::vector<int> cpusWithCounters(const Sysfs& sysfs) {
  std::vector<int> cpus = parseCpuList(sysfs.line(kPowerEvents / "cpumask").value_or(""));
  if (!diesShareCounter(sysfs)) return cpus;
  std::map<std::string, int> bySocket;
  for (const int cpu : cpus) {
    const auto socket =
        sysfs.line(fmt::format("devices/system/cpu/cpu{}/topology/physical_package_id", cpu));
    bySocket.try_emplace(socket.value_or(""), cpu);
  }
  cpus.clear();
  for (const auto& [socket, cpu] : bySocket) cpus.push_back(cpu);
  return cpus;
}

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
    for (const int cpu : cpusWithCounters(sysfs)) {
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

void EnergyMeter::addGpu(std::function<uint64_t()> read) {
  const std::lock_guard lock(mutex_);
  const uint64_t now = read();
  zones_.push_back(
      {.name = "nvml", .read = std::move(read), .joulesPerUnit = 1e-3, .last = now, .isGpu = true});
  source_ += "; NVML";
}

void EnergyMeter::poll() {
  for (Zone& zone : zones_) {
    const uint64_t now = zone.read();
    zone.untaken += now - zone.last + (now < zone.last ? zone.range : 0);
    zone.last = now;
  }
}

void EnergyMeter::requireLife() const {
  constexpr int kMostLooks = 20;
  for (int looks = 0; looks < kMostLooks; ++looks) {
    const auto isStuck = [](const Zone& zone) { return !zone.isDram && zone.read() == 0; };
    if (std::ranges::none_of(zones_, isStuck)) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  throw Unmeasurable("a package's RAPL counter stays at zero",
                     "run a worker on a physical machine");
}

Energy EnergyMeter::take() {
  const std::lock_guard lock(mutex_);
  poll();
  Energy energy;
  for (Zone& zone : zones_) {
    const double joules = static_cast<double>(std::exchange(zone.untaken, 0)) * zone.joulesPerUnit;
    energy.joules += joules;
    if (zone.isDram && joules > 0) energy.dramJoules = energy.dramJoules.value_or(0) + joules;
    if (zone.isGpu && joules > 0) energy.gpuJoules = joules;
  }
  return energy;
}

}  // namespace tunectl::meter
