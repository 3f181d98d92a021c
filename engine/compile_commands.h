#pragma once

#include <string>
#include <vector>

#include "proto/engine.pb.h"

namespace tunectl::engine {

struct Command {
  std::string directory;
  std::vector<std::string> words;  ///< The compiler first, which is empty where it is not known.
};

/// What compiles the request's file, with response files read; no words where it does not say.
/// `-p` names compile_commands.json, its folder, or a .txt file with one word on each line. Throws
/// InputError.
Command commandFor(const v1::InspectRequest& request);

/// The flags that decide what the file means, with absolute paths.
std::vector<std::string> flagsOf(const Command& command);

/// The compiler, and the flags that decide how fast its code is.
std::vector<std::string> compilerOf(const Command& command);

}  // namespace tunectl::engine
