#pragma once

#include <string>
#include <string_view>

namespace tunectl {

/// SHA-256, as 64 lower-case hexadecimal digits.
std::string sha256(std::string_view bytes);

/// As many digits, from the system's random source: for a secret, or a name that nobody can guess.
std::string randomDigits();

}  // namespace tunectl
