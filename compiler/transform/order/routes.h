#pragma once

#include <algorithm>

#include "compiler/model/schedule.h"

namespace tunectl::transform {

/// One statement's way down a tree: a place among siblings before each loop, and a last one.
struct Route {
  int statement;
  std::vector<int64_t> places = {0};
  std::vector<model::Row> rows;

  bool has(const std::string& name) const {
    return std::ranges::count(rows, name, &model::Row::name) > 0;
  }
};

Route routeTo(const model::Schedule& root, int statement);

/// The nests that have these routes. Neighbours with one place share their next loop.
std::vector<model::Schedule> nestsOf(const std::vector<Route>& routes);

}  // namespace tunectl::transform
