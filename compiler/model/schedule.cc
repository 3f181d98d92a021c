#include "compiler/model/schedule.h"

namespace tunectl::model {
namespace {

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

std::vector<int> statementsOf(const Schedule& node) {
  if (node.isLeaf()) return {node.statement};
  std::vector<int> statements;
  for (const Schedule& child : node.children) extend(statements, statementsOf(child));
  return statements;
}

Schedule restrictTo(const Schedule& node, const std::set<int>& statements) {
  Schedule result{node.statement,  {},          node.role,      node.count, node.width, {},
                  node.isThreaded, node.spread, node.isLockstep};
  for (const auto& [statement, row] : node.rows) {
    if (statements.contains(statement)) result.rows.emplace(statement, row);
  }
  for (const Schedule& child : node.children) {
    if (std::ranges::any_of(statements, [&](int statement) { return child.holds(statement); })) {
      result.children.push_back(restrictTo(child, statements));
    }
  }
  return result;
}

Route routeTo(const Schedule& root, int statement) {
  Route route = {statement, {}, {}};
  for (const Schedule* at = &root; !at->isLeaf();) {
    at = &at->children[route.places.emplace_back(at->placeOf(statement))];
    if (at->isLoop()) route.rows.push_back(at->rows.at(statement));
  }
  return route;
}

std::vector<Schedule> nestsOf(const std::vector<Route>& routes) {
  return build(mapped(routes, [](const Route& route) { return &route; }), 0);
}

}  // namespace tunectl::model
