#pragma once

#include <optional>
#include <string>
#include <vector>

#include "proto/build.pb.h"

namespace tunectl::client {

/// The file with all the forms that a lock has for it as this command reads it, whatever options
/// they were tuned with; nothing if there is none. The record gets what was found and what was not.
/// Throws NoResult where the plan is frozen and a function has changed.
std::optional<std::string> lockedTextOf(const std::string& file,
                                        const std::vector<std::string>& command,
                                        const v1::Interception& plan, v1::Compile::File& record);

}  // namespace tunectl::client
