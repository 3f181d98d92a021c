#pragma once

#include "base/files.h"

namespace tunectl {

/// A folder of a test's own, which goes when the test ends.
using Scratch = TemporaryFolder;

}  // namespace tunectl
