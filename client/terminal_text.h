#pragma once

#include <string>
#include <string_view>

namespace tunectl::client {

/// With each character that would command a terminal written as `\u001b` is. Tabs and line endings
/// stay, so JSON keeps its value.
std::string withoutControls(std::string_view text);

/// The same for a name in a table, which must not start a row of its own.
std::string asOneLine(std::string_view text);

}  // namespace tunectl::client
