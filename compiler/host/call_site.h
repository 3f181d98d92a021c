#pragma once

// Writes what stands around a region's own loops in a C file.

#include "compiler/host/binding.h"
#include "compiler/host/tuned_code.h"

namespace tunectl::host {

/// Makes the site's checks and calls the entry. The user's loops run where either gives a reason.
TunedCode::Wrapper wrapperFor(const Entry& entry, const CallSite& site, size_t region);

/// Lines that run `statements` only where all the site's checks pass.
std::string whereChecksPass(const CallSite& site, const std::string& statements);

}  // namespace tunectl::host
