#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "server/service.h"

namespace tunectl::server {

struct Query {
  std::vector<std::string> captures;  ///< Of the route's pattern.
  std::multimap<std::string, std::string> parameters;
};

struct Reply {
  std::string type;
  std::string body;
  std::map<std::string, std::string> headers;
};

struct Route {
  std::string pattern;
  std::function<Reply(const Query&)> answer;  ///< Throws InputError where there is no such thing.
};

/// All that can be had with GET. The service must outlive them.
std::vector<Route> routesOf(const Service& service);

}  // namespace tunectl::server
