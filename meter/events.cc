#include "meter/events.h"

#include <perfmon/pfmlib_perf_event.h>

#include <algorithm>
#include <set>

#include "proto/objective.h"

namespace tunectl::meter {
namespace {

/// Collects the first event that can be encoded for each metric.
class Table {
 public:
  Table() : hasLibrary_(pfm_initialize() == PFM_SUCCESS) {}
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;
  ~Table() { pfm_terminate(); }

  void add(Event event) {
    if (std::ranges::count(events, event.metric, &Event::metric) == 0) events.push_back(event);
  }

  /// By libpfm's tables. `raw` serves for processors that are newer than those; 0 if none is known.
  void addNamed(const char* metric, const char* name, uint64_t raw = 0, double scale = 1) {
    perf_event_attr attributes = {};
    pfm_perf_encode_arg_t request = {.attr = &attributes, .size = sizeof request};
    if (hasLibrary_ &&
        pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_PERF_EVENT, &request) == PFM_SUCCESS) {
      add({metric, name, attributes.type, attributes.config, scale});
    } else if (raw != 0) {
      add({metric, name, PERF_TYPE_RAW, raw, scale});
    }
  }

  void addBackEndStalls() {
    add({kStallCycles, "stalled-cycles-backend", PERF_TYPE_HARDWARE,
         PERF_COUNT_HW_STALLED_CYCLES_BACKEND});
  }

  std::vector<Event> events;

 private:
  bool hasLibrary_;
};

void addIntel(Table& table, const Cpu& cpu) {
  // Alder, Raptor and Meteor Lake, and Emerald and Granite Rapids, count as Sapphire Rapids does.
  static const std::set<int> likeSapphireRapids = {0x97, 0x9a, 0xb7, 0xba, 0xbf,
                                                   0xaa, 0xac, 0xcf, 0xad, 0xae};
  const auto raw = [&](uint64_t config) {
    return cpu.family == 6 && likeSapphireRapids.contains(cpu.model) ? config : 0;
  };
  table.addNamed(kStallCycles, "CYCLE_ACTIVITY:STALLS_TOTAL", raw(0x40004a3));
  table.addNamed(kStallCycles, "CYCLE_ACTIVITY:CYCLES_NO_EXECUTE");
  table.addBackEndStalls();  // Up to Sandy Bridge. The kernel refuses it on later ones.
  table.addNamed(kL1Misses, "L1D:REPLACEMENT", raw(0x151));
  table.addNamed(kL2Misses, "L2_LINES_IN:ALL", raw(0x1f25));
  table.addNamed(kLastLevelMisses, "LONGEST_LAT_CACHE:MISS", 0x412e);
}

/// 0 for what came before Zen, or after the fifth.
int zenGeneration(const Cpu& cpu) {
  if (cpu.family == 0x17) return cpu.model < 0x30 ? 1 : 2;
  if (cpu.family == 0x19) return cpu.model / 0x10 == 1 || cpu.model >= 0x60 ? 4 : 3;
  return cpu.family == 0x1a ? 5 : 0;
}

void addAmd(Table& table, const Cpu& cpu) {
  const int zen = zenGeneration(cpu);
  table.add({kL1Misses, "L1-dcache-load-misses", PERF_TYPE_HW_CACHE,
             PERF_COUNT_HW_CACHE_L1D | PERF_COUNT_HW_CACHE_OP_READ << 8 |
                 PERF_COUNT_HW_CACHE_RESULT_MISS << 16});
  if (zen == 0) return;
  table.addNamed(kL2Misses, "CORE_TO_L2_CACHEABLE_REQUEST_ACCESS_STATUS:LS_RD_BLK_C", 0x864);
  // Older kernels accept the generic event on later generations too, where it counts nothing.
  if (zen == 1) return table.addBackEndStalls();
  table.add({kLastLevelMisses, "r4843 (demand fills from DRAM)", PERF_TYPE_RAW, 0x4843});
  if (zen <= 3) {
    table.addNamed(kStallCycles,
                   "DISPATCH_RESOURCE_STALL_CYCLES_1:LOAD_QUEUE_RSRC_STALL:STORE_QUEUE_RSRC_STALL",
                   0x6ae);
    table.events.back().name += " (only part of the stalls: those on a full load or store queue)";
  } else {
    const double slotsPerCycle = zen == 4 ? 6 : 8;
    table.addNamed(kStallCycles, "DISPATCH_STALLS_1:BE_STALLS", 0x100001ea0, 1 / slotsPerCycle);
  }
}

/// The architecture fixes these numbers.
void addArm(Table& table) {
  table.addNamed(kStallCycles, "STALL_BACKEND", 0x24);
  table.addNamed(kL1Misses, "L1D_CACHE_REFILL", 0x03);
  table.addNamed(kL2Misses, "L2D_CACHE_REFILL", 0x17);
  table.addNamed(kLastLevelMisses, "LL_CACHE_MISS_RD", 0x37);
}

}  // namespace

std::vector<Event> eventsFor(const Cpu& cpu) {
  Table table;
  table.add({kCycles, "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES});
  table.add({kInstructions, "instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS});
  if (cpu.maker == Cpu::Maker::Intel) addIntel(table, cpu);
  if (cpu.maker == Cpu::Maker::Amd) addAmd(table, cpu);
  if (cpu.maker == Cpu::Maker::Arm) addArm(table);
  return table.events;
}

}  // namespace tunectl::meter
