#include "server/web/routes.h"

#include "dashboard/bundle.h"
#include "dashboard/page.h"
#include "server/web/api.h"
#include "server/web/metrics.h"

namespace tunectl::server {

std::vector<Route> routesOf(const Service& service) {
  const auto page = [](const Query&) {
    return Reply{"text/html; charset=utf-8", dashboard::livePage(),
                 std::string(dashboard::kPolicy)};
  };
  const auto metrics = [&](const Query&) {
    return Reply{"text/plain; version=0.0.4",
                 metricsOf(service.scheduler.statistics(), service.scheduler.listWorkers())};
  };
  const auto api = std::make_shared<Api>(service);
  const std::string job = R"(/api/jobs/(\d{1,18}))";
  const std::string trial = job + R"(/trials/(\d{1,9}))";
  return {{"/", page},
          {"/metrics", metrics},
          {"/api/jobs", std::bind_front(&Api::jobs, api)},
          {"/api/bests", std::bind_front(&Api::bests, api)},
          {"/api/workers", std::bind_front(&Api::workers, api)},
          {job, std::bind_front(&Api::job, api)},
          {job + "/trials", std::bind_front(&Api::trials, api)},
          {job + "/original", std::bind_front(&Api::original, api)},
          {job + "/best", std::bind_front(&Api::best, api)},
          {trial, std::bind_front(&Api::trial, api)},
          {trial + "/code", std::bind_front(&Api::code, api)},
          {trial + "/space", std::bind_front(&Api::space, api)}};
}

}  // namespace tunectl::server
