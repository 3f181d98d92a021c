#pragma once

#include "client/command_table.h"

namespace tunectl::client {

/// Fills `arguments` and returns the command to run; null where it has printed help or the like in
/// its place. Throws InputError for bad usage.
Command parseCommandLine(int argc, const char* const* argv, Arguments& arguments);

}  // namespace tunectl::client
