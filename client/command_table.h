#pragma once

#include "client/commands.h"

namespace tunectl::client {

using Command = Exit (*)(const Arguments&);

/// Fills `arguments` and returns the command to run; null once help or the version is printed.
/// Throws InputError, with `arguments.json` already set.
Command parseCommandLine(int argc, const char* const* argv, Arguments& arguments);

}  // namespace tunectl::client
