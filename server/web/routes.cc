#include "server/web/routes.h"

#include "dashboard/bundle.h"
#include "dashboard/page.h"
#include "server/web/api.h"
#include "server/web/metrics.h"

namespace tunectl::server {

std::string patternOf(const Route& route) {
  std::string pattern;
  for (const char c : route.path)
    pattern += c == 'N' ? R"((\d{1,18}))" : c == 'K' ? R"((\d{1,9}))" : std::string(1, c);
  return pattern;
}

std::vector<Route> routesOf(const Service& service) {
  const auto page = [](const Query&) {
    return Reply{"text/html; charset=utf-8", dashboard::livePage(),
                 std::string(dashboard::kPolicy)};
  };
  const auto metrics = [&](const Query& query) {
    return Reply{"text/plain; version=0.0.4",
                 metricsOf(query.caller, service.scheduler.statistics(query.caller),
                           service.scheduler.listWorkers(query.caller))};
  };
  const auto api = std::make_shared<Api>(service);
  const std::string job = "/api/jobs/N";
  const std::string trial = job + "/trials/K";
  std::vector<Route> routes = {{"/", page},
                               {"/metrics", metrics},
                               {"/api/jobs", std::bind_front(&Api::jobs, api)},
                               {"/api/bests", std::bind_front(&Api::bests, api)},
                               {"/api/workers", std::bind_front(&Api::workers, api)},
                               {"/api/programs", std::bind_front(&Api::programs, api)},
                               {"/api/programs/N", std::bind_front(&Api::program, api)},
                               {job, std::bind_front(&Api::job, api)},
                               {job + "/trials", std::bind_front(&Api::trials, api)},
                               {job + "/original", std::bind_front(&Api::original, api)},
                               {job + "/best", std::bind_front(&Api::best, api)},
                               {trial, std::bind_front(&Api::trial, api)},
                               {trial + "/code", std::bind_front(&Api::code, api)},
                               {trial + "/space", std::bind_front(&Api::space, api)}};
  Json index = {{"routes", {"/api"}}};
  for (const Route& route : routes) index["routes"].push_back(route.path);
  routes.push_back({"/api", [index](const Query&) { return jsonReply(index); }});
  return routes;
}

}  // namespace tunectl::server
