#pragma once

#include <string>

namespace tunectl::engine {

/// Whether a file is under /usr/include, and neither the C library's nor Linux's. Those two are on
/// every worker, in the form that its own processor and libraries need. Any other may be missing.
bool isLibraryHeader(const std::string& path);

}  // namespace tunectl::engine
