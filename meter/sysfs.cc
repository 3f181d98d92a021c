#include "meter/sysfs.h"

#include <hwloc.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <memory>

#include "base/pattern.h"

namespace tunectl::meter {

namespace fs = std::filesystem;

Sysfs::Sysfs() {
  const char* moved = std::getenv("TUNECTL_SYSFS");
  root_ = moved != nullptr && *moved != '\0' ? moved : "/sys";
}

std::optional<std::string> Sysfs::line(const fs::path& name) const {
  std::ifstream file(path(name));
  std::string text;
  return std::getline(file, text) ? std::optional(text) : std::nullopt;
}

std::vector<std::string> Sysfs::entries(const fs::path& folder, const std::string& pattern) const {
  const Pattern wanted(pattern);
  std::vector<std::string> names;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(path(folder), absent)) {
    const std::string name = entry.path().filename();
    if (wanted.matches(name)) names.push_back(name);
  }
  std::ranges::sort(names);
  return names;
}

Cpu Sysfs::cpu() const {
  const std::string alias = line("devices/system/cpu/modalias").value_or("");
  if (alias.starts_with("cpu:type:aarch64")) return {Cpu::Maker::Arm};
  Cpu cpu;
  int vendor = 0;
  if (std::sscanf(alias.c_str(), "cpu:type:x86,ven%4xfam%4xmod%4x", &vendor, &cpu.family,
                  &cpu.model) != 3) {
    return {};
  }
  // The numbers of Linux's X86_VENDOR_INTEL, _AMD and _HYGON, and of X86_FEATURE_HYPERVISOR.
  if (vendor == 0) cpu.maker = Cpu::Maker::Intel;
  if (vendor == 2 || vendor == 9) cpu.maker = Cpu::Maker::Amd;
  cpu.isVirtual = alias.find(",009F") != std::string::npos;
  return cpu;
}

std::vector<int> parseCpuList(const std::string& list) {
  const std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)> set(hwloc_bitmap_alloc(),
                                                                          hwloc_bitmap_free);
  hwloc_bitmap_list_sscanf(set.get(), list.c_str());
  std::vector<int> cpus;
  for (int cpu = 0; cpu <= hwloc_bitmap_last(set.get()); ++cpu) {
    if (hwloc_bitmap_isset(set.get(), cpu) != 0) cpus.push_back(cpu);
  }
  return cpus;
}

}  // namespace tunectl::meter
