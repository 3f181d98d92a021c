#pragma once

#include <string>
#include <vector>

namespace tunectl::engine {

/// The macros that a compiler defines by itself under the flags that follow it. It runs once, and
/// its answer is kept in the user's cache. Nothing where it is not installed, or does not answer.
std::vector<std::string> predefinedBy(std::vector<std::string> command,
                                      const std::string& language);

}  // namespace tunectl::engine
