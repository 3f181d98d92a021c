#include "meter/checkup.h"

#include <fmt/format.h>

#include <cstdlib>
#include <set>

#include "meter/instruments.h"

namespace tunectl::meter {
namespace {

using Finding = v1::Checkup::Finding;

const std::filesystem::path kCpus = "devices/system/cpu";
constexpr double kQuietLoad = 0.5;

/// Without a remedy, all is well.
Finding finding(const char* subject, const std::string& detail, const std::string& remedy = "") {
  Finding made;
  made.set_subject(subject);
  made.set_good(remedy.empty());
  made.set_detail(detail);
  made.set_remedy(remedy);
  return made;
}

std::string writing(const char* value, const char* file) {
  return fmt::format("echo {} | sudo tee /sys/{}", value, (kCpus / file).string());
}

Finding governor(const Sysfs& sysfs) {
  std::set<std::string> names;
  for (const std::string& cpu : sysfs.entries(kCpus, R"(cpu\d+)")) {
    if (const auto name = sysfs.line(kCpus / cpu / "cpufreq/scaling_governor")) names.insert(*name);
  }
  if (names.empty()) return finding("governor", "this kernel does not scale the clock");
  names.erase("performance");
  if (names.empty()) return finding("governor", "performance");
  return finding("governor",
                 fmt::format("{} varies the clock with the load", fmt::join(names, ", ")),
                 writing("performance", "cpu*/cpufreq/scaling_governor"));
}

Finding turbo(const Sysfs& sysfs) {
  for (const auto& [file, off] :
       {std::pair("intel_pstate/no_turbo", "1"), std::pair("cpufreq/boost", "0")}) {
    const auto state = sysfs.line(kCpus / file);
    if (!state) continue;
    if (*state == off) return finding("turbo", "off");
    return finding("turbo", "on, so the clock follows the temperature", writing(off, file));
  }
  return finding("turbo", "this kernel has no switch for it");
}

Finding siblings(const Sysfs& sysfs) {
  if (sysfs.line(kCpus / "smt/active") != "1") return finding("siblings", "one thread to a core");
  return finding("siblings", "another thread can share the core that is measured",
                 writing("off", "smt/control"));
}

Finding loadOf(double load) {
  const std::string detail = fmt::format("{:.2f} threads ran over the last minute", load);
  if (load < kQuietLoad) return finding("load", detail);
  return finding("load", detail, "stop what leads `ps -eo pcpu,pid,comm --sort=-pcpu | head`");
}

Finding hypervisor(const Sysfs& sysfs) {
  if (!sysfs.cpu().isVirtual) return finding("hypervisor", "none seen");
  return finding("hypervisor", "its other guests share the caches, the memory and the clock",
                 "run a worker on a physical machine");
}

}  // namespace

Findings findNoise(const Sysfs& sysfs, double load) {
  const std::array all = {governor(sysfs), turbo(sysfs), loadOf(load), siblings(sysfs),
                          hypervisor(sysfs)};
  return {all.begin(), all.end()};
}

v1::Checkup checkUp() {
  double load = 0;
  getloadavg(&load, 1);
  v1::Checkup checkup;
  *checkup.mutable_metrics() = takeInventory().findings;
  *checkup.mutable_noise() = findNoise({}, load);
  return checkup;
}

}  // namespace tunectl::meter
