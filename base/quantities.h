#pragma once

#include <string>

namespace tunectl {

/// Seconds from "90", "500ms", "20s", "5m", "1.5h" or "30d". Throws InputError, naming the flag.
double parseDuration(const std::string& flag, const std::string& text);

}  // namespace tunectl
