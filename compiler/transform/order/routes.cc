#include "compiler/transform/order/routes.h"

namespace tunectl::transform {
namespace {

using model::Schedule;

std::vector<Schedule> build(std::vector<const Route*> routes, size_t level) {
  std::ranges::stable_sort(routes, {}, [&](const Route* route) { return route->places[level]; });
  std::vector<Schedule> nodes;
  for (auto next = routes.begin(); next != routes.end();) {
    if ((*next)->rows.size() == level) {
      nodes.push_back(model::leaf((*next++)->statement));
      continue;
    }
    const auto end = std::find_if(next, routes.end(), [&](const Route* route) {
      return route->places[level] != (*next)->places[level] || route->rows.size() == level;
    });
    Schedule& loop = nodes.emplace_back(Schedule{.children = build({next, end}, level + 1)});
    for (; next != end; ++next) loop.rows.emplace((*next)->statement, (*next)->rows[level]);
  }
  return nodes;
}

}  // namespace

Route routeTo(const Schedule& root, int statement) {
  Route route = {statement, {}, {}};
  for (const Schedule* at = &root; !at->isLeaf();) {
    const auto child = std::ranges::find_if(
        at->children, [&](const Schedule& one) { return one.holds(statement); });
    route.places.push_back(child - at->children.begin());
    at = &*child;
    if (at->isLoop()) route.rows.push_back(at->rows.at(statement));
  }
  return route;
}

std::vector<Schedule> nestsOf(const std::vector<Route>& routes) {
  std::vector<const Route*> all;
  for (const Route& route : routes) all.push_back(&route);
  return build(all, 0);
}

}  // namespace tunectl::transform
