#pragma once

#include <string>
#include <vector>

namespace tunectl::client {

/// Assembly for the compile of a Fortran file, by which tuned loops that have inlined its
/// procedures know them for the same. Empty where it cannot be given; such loops then do not run.
std::string vouchFor(const std::string& file, const std::vector<std::string>& command);

}  // namespace tunectl::client
