#pragma once

#include <filesystem>

#include "client/lock/lock_file.h"
#include "client/optimize/hotspot.h"

namespace tunectl::client {

/// The one reason that is no verdict on a form. What the lock has for it then stays.
inline constexpr const char* kNoTimeToConfirm =
    "the budget ran out before the program could confirm its form; the same command goes on";

/// Puts each target's result into the lock. Where its hotspot has a reason, that is the original,
/// so that no form for other sizes is dispatched to in its place.
void putResults(const Arguments& arguments, const Prospects& prospects, LockFile& lock);

/// Writes at `copy` what the lock would become, and leaves the lock itself alone.
void writeTrialLock(const Arguments& arguments, const Prospects& prospects,
                    const std::filesystem::path& lock, const std::filesystem::path& copy);

}  // namespace tunectl::client
