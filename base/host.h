#pragma once

#include <string>

namespace tunectl {

/// This release, as in "0.1.0".
std::string version();

std::string hostName();

/// This process's user, or else that user's number.
std::string userName();

/// Empty where it is not set.
std::string environmentVariable(const char* name);

}  // namespace tunectl
