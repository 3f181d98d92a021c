#pragma once

#include <string>

namespace tunectl {

/// A hash of the sources that turn a recipe into C. Two builds with the same one generate the same
/// code, on any architecture.
std::string codeGenerator();

}  // namespace tunectl
