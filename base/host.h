#pragma once

#include <string>

namespace tunectl {

/// This release, as in "0.1.0".
std::string version();

std::string hostName();

}  // namespace tunectl
