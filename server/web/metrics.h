#pragma once

#include <string>

#include "server/scheduler.h"

namespace tunectl::server {

/// In Prometheus's text format.
std::string metricsOf(const Scheduler::Statistics& statistics, const v1::WorkerList& workers);

}  // namespace tunectl::server
