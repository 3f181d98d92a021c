#pragma once

#include <set>
#include <string>

namespace tunectl::client {

/// The subroutines and functions that a file seems to define, by a glance at its lines. None where
/// it is not Fortran, or is gone.
std::set<std::string> proceduresDefinedIn(const std::string& path);

}  // namespace tunectl::client
