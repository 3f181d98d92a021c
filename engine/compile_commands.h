#pragma once

#include <string>
#include <vector>

namespace tunectl::engine {

/// The flags that decide what `file` means, with absolute paths, from its first entry in a
/// compilation database. `database` is compile_commands.json or its folder. Throws InputError.
std::vector<std::string> flagsFromCompileCommands(const std::string& database,
                                                  const std::string& file);

/// From the same entry: its compiler, and the flags that decide how fast its code is.
std::vector<std::string> compilerFromCompileCommands(const std::string& database,
                                                     const std::string& file);

}  // namespace tunectl::engine
