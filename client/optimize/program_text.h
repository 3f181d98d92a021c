#pragma once

#include <string>

#include "proto/service.pb.h"

namespace tunectl::client {

/// For a terminal.
std::string programText(const v1::ProgramReport& report);

}  // namespace tunectl::client
