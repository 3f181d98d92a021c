#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/arguments.h"
#include "proto/build.pb.h"

namespace tunectl::client {

v1::Interception::Wanted formsWantedBy(const Arguments& arguments);

/// The file with the forms that a lock has for it as this command reads it, and that the plan
/// allows; nothing if there is none. The record gets what was found and what was not.
/// Throws NoResult where the plan is frozen and a function has changed.
std::optional<std::string> lockedTextOf(const std::string& file,
                                        const std::vector<std::string>& command,
                                        const v1::Interception& plan, v1::Compile::File& record);

/// Whether forms may have inlined procedures of this file.
bool isInlinedByLock(const std::string& file, const v1::Interception& plan);

}  // namespace tunectl::client
