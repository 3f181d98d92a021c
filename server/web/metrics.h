#pragma once

#include <string>

#include "server/scheduler.h"

namespace tunectl::server {

/// In Prometheus's text format. What counts all users' work is for admins.
std::string metricsOf(const Caller& caller, const Scheduler::Statistics& statistics,
                      const v1::WorkerList& workers);

}  // namespace tunectl::server
