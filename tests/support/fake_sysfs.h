#pragma once

#include <fmt/core.h>

#include "tests/support/scratch.h"

namespace tunectl {

/// Files as Linux lays them out under /sys.
class FakeSysfs : public Scratch {
 public:
  static constexpr int kIntel = 0;
  static constexpr int kAmd = 2;
  static constexpr uint64_t kRange = 262'143'328'850;

  explicit FakeSysfs(int vendor = kIntel, int family = 6, int model = 0x55) {
    set("devices/system/cpu/modalias",
        fmt::format("cpu:type:x86,ven{:04X}fam{:04X}mod{:04X}:feature:,0000", vendor, family,
                    model));
  }

  /// A reader never sees half of it.
  void set(const std::string& name, const std::string& line) const {
    std::filesystem::rename(write(name + ".next", line + '\n'), path(name));
  }

  void addZone(const std::string& zone, const std::string& name, uint64_t range = kRange) const {
    set("class/powercap/" + zone + "/name", name);
    set("class/powercap/" + zone + "/max_energy_range_uj", std::to_string(range));
    setEnergy(zone, 0);
  }

  void setEnergy(const std::string& zone, uint64_t microjoules) const {
    set(counterOf(zone), std::to_string(microjoules));
  }

  static std::string counterOf(const std::string& zone) {
    return "class/powercap/" + zone + "/energy_uj";
  }
};

}  // namespace tunectl
