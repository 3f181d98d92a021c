#include "meter/machine.h"

#include <fmt/format.h>
#include <hwloc.h>
#include <sched.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cctype>
#include <memory>
#include <string>

#include "base/error.h"
#include "base/pattern.h"
#include "meter/control_group.h"
#include "meter/sysfs.h"

namespace tunectl::meter {
namespace {

using Topology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

Topology loadTopology() {
  hwloc_topology_t raw = nullptr;
  if (hwloc_topology_init(&raw) != 0) throw SystemError("cannot read this machine's topology");
  Topology topology(raw, hwloc_topology_destroy);
  // A worker started under `taskset` or a batch scheduler owns only the CPUs that it is bound to.
  hwloc_topology_set_flags(
      raw, HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM | HWLOC_TOPOLOGY_FLAG_RESTRICT_TO_CPUBINDING);
  if (hwloc_topology_load(raw) != 0) throw SystemError("cannot read this machine's topology");
  // hwloc finds a process's binding through /proc, which a confined one cannot read, and then keeps
  // the whole machine without a word. A thread's binding takes only a system call.
  const std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)> bound(hwloc_bitmap_alloc(),
                                                                            hwloc_bitmap_free);
  if (hwloc_get_cpubind(raw, bound.get(), HWLOC_CPUBIND_THREAD) != 0 ||
      hwloc_topology_restrict(raw, bound.get(), 0) != 0) {
    throw SystemError("cannot read which processors this process may use");
  }
  return topology;
}

/// A fact that hwloc keeps on a CPU's package, or on the machine; empty if it has none.
std::string cpuFact(hwloc_obj_t cpu, const char* name) {
  for (hwloc_obj_t object = cpu; object != nullptr; object = object->parent) {
    if (const char* value = hwloc_obj_get_info_by_name(object, name)) return value;
  }
  return "";
}

std::string cpuModel(hwloc_obj_t cpu) {
  std::string name = Pattern("^ +| +$").replacedIn(cpuFact(cpu, "CPUModel"), "");
  // Arm systems give numbers only, and hypervisors often give one name to several generations.
  if (name.empty()) {
    return fmt::format("CPU {} {}", cpuFact(cpu, "CPUImplementer"), cpuFact(cpu, "CPUPart"));
  }
  const std::string family = cpuFact(cpu, "CPUFamilyNumber");
  if (family.empty() || name.find_first_of("0123456789") != std::string::npos) return name;
  return fmt::format("{} {}.{}", name, family, cpuFact(cpu, "CPUModelNumber"));
}

void setVectorUnit(v1::Machine& machine, const std::string& isa, int bytes, int registers) {
  machine.set_isa(isa);
  machine.set_vector_bytes(bytes);
  machine.set_vector_registers(registers);
}

void describeVectorUnit(v1::Machine& machine) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512vl")) return setVectorUnit(machine, "avx512", 64, 32);
  if (__builtin_cpu_supports("avx2")) return setVectorUnit(machine, "avx2", 32, 16);
  if (__builtin_cpu_supports("avx")) return setVectorUnit(machine, "avx", 32, 16);
  setVectorUnit(machine, "sse2", 16, 16);
#elif defined(__aarch64__)
  setVectorUnit(machine, "neon", 16, 32);
#else
  utsname system{};
  uname(&system);
  setVectorUnit(machine, system.machine, 16, 16);
#endif
}

/// Such as `amd-epyc-7763-avx2-32k-512k-32m`.
std::string className(const v1::Machine& machine) {
  std::string name = machine.cpu_model();
  for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  name = Pattern(R"(\((r|tm)\)|@.*|\b(cpu|processor|\d+-core)\b)").replacedIn(name, "");
  name += " " + machine.isa();
  constexpr int64_t kMebibyte = 1 << 20;
  for (const int64_t bytes : machine.cache_bytes()) {
    name += bytes % kMebibyte == 0 ? fmt::format(" {}m", bytes / kMebibyte)
                                   : fmt::format(" {}k", bytes / 1024);
  }
  name = Pattern("^[^a-z0-9]+").replacedIn(name, "");
  return Pattern("[^a-z0-9.]+").replacedIn(name, "-");
}

}  // namespace

void keepToPerformanceCores() {
  const auto listed = Sysfs().line("bus/event_source/devices/cpu_core/cpus");
  cpu_set_t allowed;
  if (!listed || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t kept;
  CPU_ZERO(&kept);
  for (const int cpu : parseCpuList(*listed)) {
    if (CPU_ISSET(cpu, &allowed)) CPU_SET(cpu, &kept);
  }
  if (CPU_COUNT(&kept) > 0) sched_setaffinity(0, sizeof kept, &kept);
}

v1::Machine describeMachine() {
  const Topology topology = loadTopology();
  hwloc_obj_t cpu = hwloc_get_obj_by_type(topology.get(), HWLOC_OBJ_PU, 0);
  v1::Machine machine;
  machine.set_cpu_model(cpuModel(cpu));
  describeVectorUnit(machine);
  for (hwloc_obj_t object = cpu; object != nullptr; object = object->parent) {
    if (hwloc_obj_type_is_dcache(object->type) != 0 && object->attr->cache.size > 0) {
      machine.add_cache_bytes(static_cast<int64_t>(object->attr->cache.size));
    }
  }
  const int coreDepth = hwloc_get_type_or_below_depth(topology.get(), HWLOC_OBJ_CORE);
  machine.set_cores(static_cast<int>(hwloc_get_nbobjs_by_depth(topology.get(), coreDepth)));
  const auto installed = static_cast<int64_t>(hwloc_get_root_obj(topology.get())->total_memory);
  machine.set_memory_bytes(std::min(installed, memoryOfControlGroup().value_or(installed)));
  machine.set_machine_class(className(machine));
  return machine;
}

}  // namespace tunectl::meter
