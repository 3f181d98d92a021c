#pragma once

#include <functional>

#include "client/commands.h"

namespace CLI {
class App;
}

namespace tunectl::client {

using Command = Exit (*)(const Arguments&);

/// Gives the parser every command, with flags that fill `arguments`. `onChoice` is told of a
/// command and its name as soon as that has been read.
void declareCommands(CLI::App& app, Arguments& arguments,
                     const std::function<void(Command, const std::string&)>& onChoice);

}  // namespace tunectl::client
