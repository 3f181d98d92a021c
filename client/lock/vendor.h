#pragma once

#include "client/lock/lock_file.h"

namespace tunectl::client {

/// Writes each locked file in its tuned form, with the project's headers that it includes, to the
/// same place under `--vendor` as it has beside the lock. Returns those places. Writes nothing if
/// an entry is stale, or if a source is in the way.
std::vector<std::string> vendor(LockFile& lock, const Arguments& common);

}  // namespace tunectl::client
