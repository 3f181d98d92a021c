#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "meter/sysfs.h"

namespace tunectl::meter {

/// What perf_event_open takes, and what it means.
struct Event {
  std::string metric;
  std::string name;
  uint32_t type = 0;
  uint64_t config = 0;
  double scale = 1;  ///< From its count to the metric, as from dispatch slots to cycles.
};

/// At most one for each metric. A metric is left out where no event is known to mean it on this
/// processor: the kernel accepts any number, and would count something else.
std::vector<Event> eventsFor(const Cpu& cpu);

}  // namespace tunectl::meter
