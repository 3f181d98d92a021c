#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "server/service.h"

namespace tunectl::server {

struct Query {
  Caller caller;
  std::vector<std::string> captures;  ///< The numbers in the route's path.
  std::multimap<std::string, std::string> parameters;
};

struct Reply {
  std::string type;
  std::string body;
  std::string policy = "default-src 'none'; sandbox";  ///< For a browser that is shown it.
};

class BadQuery : public InputError {
 public:
  using InputError::InputError;
};

struct Route {
  std::string path;  ///< With N for a job's or a program's number, and K for a trial's.
  /// Throws BadQuery, or another InputError where there is no such thing.
  std::function<Reply(const Query&)> answer;
};

/// A regular expression that captures the numbers.
std::string patternOf(const Route& route);

/// All that can be had with GET. The service must outlive them.
std::vector<Route> routesOf(const Service& service);

}  // namespace tunectl::server
