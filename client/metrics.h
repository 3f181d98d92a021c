#pragma once

#include <map>
#include <string>

namespace tunectl::client {

/// Each metric that is not measured, with the reason.
std::map<std::string, std::string> unavailableMetrics();

/// Throws InputError for an objective that needs one of them.
void checkObjective(const std::string& objective);

}  // namespace tunectl::client
