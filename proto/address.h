#pragma once

#include <string>

namespace tunectl {

/// Throws InputError unless it reads `unix:PATH` or `HOST:PORT`.
void checkAddress(const std::string& address);

/// The path of a `unix:` address; empty for any other.
std::string socketPathOf(const std::string& address);

}  // namespace tunectl
