#include "server/web/routes.h"

#include "server/web/metrics.h"

namespace tunectl::server {

std::vector<Route> routesOf(const Service& service) {
  return {{"/metrics", [&](const Query&) {
             return Reply{"text/plain; version=0.0.4", metricsOf(service.scheduler.statistics(),
                                                                 service.scheduler.listWorkers())};
           }}};
}

}  // namespace tunectl::server
