#pragma once

#include <string>

namespace tunectl {

/// Changes when the program that a command names is replaced, when PATH changes, and with the
/// machine and its boot, since a compiler's answers depend on the processor.
std::string programStamp(const std::string& program);

}  // namespace tunectl
