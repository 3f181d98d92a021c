#include "client/metrics.h"

#include <fmt/core.h>

#include "base/error.h"

namespace tunectl::client {

std::map<std::string, std::string> unavailableMetrics() {
  return {{"joules", "energy is not measured by this release"},
          {"stall_cycles", "stall cycles are not measured by this release"}};
}

void checkObjective(const std::string& objective) {
  if (objective == "time") return;
  const std::string metric = objective == "stalls" ? "stall_cycles" : "joules";
  throw InputError(fmt::format("--objective {}: {}", objective, unavailableMetrics().at(metric)),
                   "tune for time, which is the default");
}

}  // namespace tunectl::client
